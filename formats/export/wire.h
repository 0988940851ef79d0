/* Writes Protocol Buffers' wire format, field by field. */
#ifndef FORMATS_EXPORT_WIRE_H
#define FORMATS_EXPORT_WIRE_H

#include "formats/put.h"
#include "formats/text.h"

enum {
    WIRE_VARINT = 0,
    WIRE_DELIMITED = 2,
};

static inline char *wire_integer_at(char *at, unsigned field, int64_t value)
{
    return put_varint_at(put_varint_at(at, field << 3 | WIRE_VARINT), (uint64_t)value);
}

static inline void wire_integer(GString *bytes, unsigned field, int64_t value)
{
    put_end(bytes, wire_integer_at(put_room(bytes, PUT_NUMBER_BYTES), field, value));
}

/* Leaves one byte for the length, before the place that it returns. */
static inline char *wire_open_at(char *at, unsigned field)
{
    return put_varint_at(at, field << 3 | WIRE_DELIMITED) + 1;
}

/* Begins a message or a packed list. Its bytes must stay in `bytes` until wire_close. */
static inline size_t wire_open(GString *bytes, unsigned field)
{
    put_end(bytes, wire_open_at(put_room(bytes, PUT_NUMBER_BYTES), field));
    return bytes->len;
}

static inline void wire_close(GString *bytes, size_t start)
{
    size_t size_bytes = bytes->len - start;
    char length[PUT_NUMBER_BYTES];
    gssize count = put_varint_at(length, size_bytes) - length;
    bytes->str[start - 1] = length[0];
    if (G_UNLIKELY(count > 1))
        g_string_insert_len(bytes, (gssize)start, length + 1, count - 1);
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
