/* Writes Protocol Buffers' wire format, field by field. */
#ifndef FORMATS_EXPORT_WIRE_H
#define FORMATS_EXPORT_WIRE_H

#include "formats/export/put.h"
#include "formats/text.h"

enum {
    WIRE_VARINT = 0,
    WIRE_DELIMITED = 2,
    WIRE_VARINT_BYTES = 10, /* at most */
};

static inline size_t wire_encode(char *bytes, uint64_t value)
{
    size_t count = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[count++] = (char)(value | 0x80);
    bytes[count++] = (char)value;
    return count;
}

/* With no field's number, as in a packed list. */
static inline void wire_varint(GString *bytes, uint64_t value)
{
    size_t count = wire_encode(put_room(bytes, WIRE_VARINT_BYTES), value);
    bytes->len += count;
}

static inline void wire_integer(GString *bytes, unsigned field, int64_t value)
{
    wire_varint(bytes, field << 3 | WIRE_VARINT);
    wire_varint(bytes, (uint64_t)value);
}

/* Begins a message or a packed list. Its bytes must stay in `bytes` until wire_close. */
static inline size_t wire_open(GString *bytes, unsigned field)
{
    wire_varint(bytes, field << 3 | WIRE_DELIMITED);
    wire_varint(bytes, 0);
    return bytes->len;
}

static inline void wire_close(GString *bytes, size_t start)
{
    char length[WIRE_VARINT_BYTES];
    size_t count = wire_encode(length, bytes->len - start);
    bytes->str[start - 1] = length[0];
    if (count > 1)
        g_string_insert_len(bytes, (gssize)start, length + 1, (gssize)count - 1);
}

/* Readers refuse a string that is not UTF-8, so such bytes read as \xNN. */
static inline void wire_string(GString *bytes, unsigned field, const char *text)
{
    g_autofree char *valid = text_valid(text);
    size_t start = wire_open(bytes, field);
    put(bytes, valid);
    wire_close(bytes, start);
}

#endif
