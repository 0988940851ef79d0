/* A bounds-checked reader of bytes in memory. A read past the end gives zeros
 * and sets `failed`, which stays set, so a parser checks once after several reads. */
#ifndef FORMATS_CURSOR_H
#define FORMATS_CURSOR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct cursor {
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
};

static inline size_t cursor_left(const struct cursor *cursor)
{
    return (size_t)(cursor->end - cursor->at);
}

/* The next `size_bytes` as a cursor of their own. */
static inline struct cursor cursor_take(struct cursor *cursor, uint64_t size_bytes)
{
    if (size_bytes > cursor_left(cursor)) {
        cursor->failed = true;
        size_bytes = 0;
    }
    struct cursor part = {cursor->at, cursor->at + size_bytes, cursor->failed};
    cursor->at = part.end;
    return part;
}

static inline uint8_t cursor_byte(struct cursor *cursor)
{
    if (cursor->at < cursor->end)
        return *cursor->at++;
    cursor->failed = true;
    return 0;
}

/* Unsigned LEB128. */
static inline uint64_t cursor_varint(struct cursor *cursor)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint8_t byte = cursor_byte(cursor);
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value;
    }
    cursor->failed = true;
    return 0;
}

#endif
