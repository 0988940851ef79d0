/* Appends to a GString without a call into GLib: an export does so millions of times.
 * The text is not kept NUL-ended. */
#ifndef FORMATS_EXPORT_PUT_H
#define FORMATS_EXPORT_PUT_H

#include <glib.h>
#include <stdint.h>
#include <string.h>

/* Where up to that many bytes may be written; the writer then adds to `len`. */
static inline char *put_room(GString *text, size_t size_bytes)
{
    size_t length = text->len;
    if (G_UNLIKELY(length + size_bytes >= text->allocated_len))
        g_string_set_size(text, length + size_bytes)->len = length;
    return text->str + length;
}

static inline void put_bytes(GString *text, const void *bytes, size_t size_bytes)
{
    memcpy(put_room(text, size_bytes), bytes, size_bytes);
    text->len += size_bytes;
}

static inline void put(GString *text, const char *words)
{
    put_bytes(text, words, strlen(words));
}

/* At least `least_digits`, which is at most 20. */
static inline void put_digits(GString *text, uint64_t value, int least_digits)
{
    enum {
        MOST = 20
    };
    int count = 1;
    for (uint64_t power = 10; count < MOST && value >= power; power *= 10)
        count++;
    count = MAX(count, least_digits);
    char *digits = put_room(text, MOST);
    text->len += (size_t)count;
    for (; count >= 2; value /= 100) {
        unsigned pair = value % 100;
        digits[--count] = (char)('0' + pair % 10);
        digits[--count] = (char)('0' + pair / 10);
    }
    if (count)
        digits[0] = (char)('0' + value);
}

static inline void put_integer(GString *text, int64_t value)
{
    if (value < 0)
        put(text, "-");
    put_digits(text, value < 0 ? -(uint64_t)value : (uint64_t)value, 1);
}

/* These two keep every nanosecond of a time that is not negative. */
static inline void put_microseconds(GString *text, uint64_t time_ns)
{
    put_digits(text, time_ns / 1000, 1);
    put(text, ".");
    put_digits(text, time_ns % 1000, 3);
}

static inline void put_milliseconds(GString *text, uint64_t time_ns)
{
    put_digits(text, time_ns / 1000000, 1);
    put(text, ".");
    put_digits(text, time_ns % 1000000, 6);
}

/* In quotes. Bytes that are not UTF-8 read as \xNN. */
void put_json(GString *text, const char *words);

/* As text_inert gives it: on one line, whatever it holds. */
void put_inert(GString *text, const char *words);

#endif
