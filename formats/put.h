/* Appends to a GString without a call into GLib or printf: the commands that write every call do
 * so millions of times. The text is not kept NUL-ended.
 *
 * The functions whose names end in _at write into room that put_room gave, and return the place
 * after what they wrote. A run of them keeps that place in a register. */
#ifndef FORMATS_PUT_H
#define FORMATS_PUT_H

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* The room that any one number needs. */
enum {
    PUT_NUMBER_BYTES = 32
};

/* Where up to that many bytes may be written, before put_end. */
static inline char *put_room(GString *text, size_t size_bytes)
{
    size_t length = text->len;
    if (G_UNLIKELY(length + size_bytes >= text->allocated_len))
        g_string_set_size(text, length + size_bytes)->len = length;
    return text->str + length;
}

static inline void put_end(GString *text, const char *at)
{
    text->len = (size_t)(at - text->str);
}

static inline char *put_bytes_at(char *at, const void *bytes, size_t size_bytes)
{
    return (char *)memcpy(at, bytes, size_bytes) + size_bytes;
}

static inline char *put_at(char *at, const char *words)
{
    return put_bytes_at(at, words, strlen(words));
}

/* "000001002...999", and two bytes more, so that four can be copied from anywhere in a triple. */
G_GNUC_INTERNAL extern const char put_triples[3 * 1000 + 3];

/* The last three digits of the value. */
static inline char *put_triple_at(char *at, uint64_t value)
{
    return (char *)memcpy(at, put_triples + 3 * (value % 1000), 4) + 3;
}

/* Of a value under 1000. */
static inline char *put_first_digits_at(char *at, uint64_t value)
{
    size_t zeros = (value < 100) + (value < 10);
    return (char *)memcpy(at, put_triples + 3 * value + zeros, 4) + 3 - zeros;
}

/* Of a value under a million. */
static inline char *put_few_digits_at(char *at, uint64_t value)
{
    return value < 1000 ? put_first_digits_at(at, value)
                        : put_triple_at(put_first_digits_at(at, value / 1000), value);
}

/* Of any other. */
char *put_many_digits_at(char *at, uint64_t value);

static inline char *put_digits_at(char *at, uint64_t value)
{
    return value < 1000000 ? put_few_digits_at(at, value) : put_many_digits_at(at, value);
}

/* 1250 is "1.250". */
static inline char *put_thousandths_at(char *at, uint64_t value)
{
    return put_triple_at(put_at(put_digits_at(at, value / 1000), "."), value);
}

static inline char *put_millionths_at(char *at, uint64_t value)
{
    return put_triple_at(put_thousandths_at(at, value / 1000), value);
}

/* Unsigned LEB128, as cursor_varint reads it. */
static inline char *put_varint_at(char *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at = (char)value;
    return at + 1;
}

static inline void put_bytes(GString *text, const void *bytes, size_t size_bytes)
{
    put_end(text, put_bytes_at(put_room(text, size_bytes), bytes, size_bytes));
}

static inline void put(GString *text, const char *words)
{
    put_bytes(text, words, strlen(words));
}

static inline void put_integer(GString *text, int64_t value)
{
    char *at = put_room(text, PUT_NUMBER_BYTES);
    *at = '-';
    put_end(text, put_digits_at(at + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value));
}

/* These two keep every nanosecond of a time that is not negative. */
static inline void put_microseconds(GString *text, uint64_t time_ns)
{
    put_end(text, put_thousandths_at(put_room(text, PUT_NUMBER_BYTES), time_ns));
}

static inline void put_milliseconds(GString *text, uint64_t time_ns)
{
    put_end(text, put_millionths_at(put_room(text, PUT_NUMBER_BYTES), time_ns));
}

static inline void put_varint(GString *bytes, uint64_t value)
{
    put_end(bytes, put_varint_at(put_room(bytes, PUT_NUMBER_BYTES), value));
}

/* The text so far, with a NUL after it. */
static inline const char *put_ended(GString *text)
{
    *put_room(text, 1) = '\0';
    return text->str;
}

/* For a container of GStrings. NULL is none. */
void put_free(void *text);

/* In quotes. Bytes that are not UTF-8 read as \xNN. */
void put_json(GString *text, const char *words);

/* As text_inert gives it: on one line, whatever it holds. */
void put_inert(GString *text, const char *words);

#endif
