/* Live buffers: mapped stretches of the trace file, each with its cache of slots. */
#ifndef LIBTRACE_BUFFER_H
#define LIBTRACE_BUFFER_H

#include "libtrace/process.h"
#include "libtrace/stack.h"

struct slot {
    struct site site; /* a null hook_return marks an empty entry */
    uint16_t code;    /* the bytes that name it in an enter record */
    uint16_t code_bytes;
    uint32_t module; /* of the function */
};

/* Open-addressed and at most half full. Only a cache: a site may get several slots. */
struct slot_table {
    struct slot *entries;
    uint32_t mask;
    uint32_t filled;
    uint16_t *filled_entries;
};

struct buffer {
    struct trace_live *live;
    uint32_t capacity_bytes; /* for records, which follow the trace_live */
    uint32_t size;           /* below BUFFER_SIZES */
    struct slot_table slots;
    void *mapping;
    size_t mapping_bytes;
    struct buffer *next_free;
    struct buffer *made_before; /* in this process, or one that it was forked from */

    /* Where the file cannot be mapped, a buffer is private and is copied to its place. */
    uint64_t unmapped_offset; /* or 0 */
    uint32_t image;           /* that does so */
    uint32_t saved_bytes;
    uint64_t saved_chunk;
};

/* The site's entry, or the empty one where it belongs. */
static inline struct slot *slots_probe(struct slot *entries, uint32_t mask, struct site site)
{
    uint64_t key = site.function + site.call_return + (site.hook_return << 3);
    for (uint32_t at = (uint32_t)(key * 0x9e3779b97f4a7c15 >> 40);; at++) {
        struct slot *slot = &entries[at & mask];
        if (__builtin_expect(slot->site.hook_return == site.hook_return, 1) &&
            __builtin_expect(slot->site.call_return == site.call_return, 1) &&
            __builtin_expect(slot->site.function == site.function, 1))
            return slot;
        if (!slot->site.hook_return)
            return slot;
    }
}

struct slot *slots_insert(struct slot_table *slots, struct site site, uint32_t number);
void slots_clear(struct slot_table *slots);

/* The rest need signals blocked. */

static inline uint32_t buffer_bytes(uint32_t size)
{
    return 4096U << 2 * size;
}

/* That size, or the largest that the file allows. */
uint32_t buffer_allowed_size(uint32_t size);

/* One of at least this size, or NULL and the reason. */
struct buffer *buffer_take(uint32_t size, long *error);
void buffer_hand_on(struct buffer *buffer);

/* Appends the chunk and marks the buffer idle. Returns what output_append does. */
int64_t buffer_write_chunk(struct trace_live *live);

/* Leaves its contents in the file for good. Later stores to it go nowhere. */
void buffer_abandon(struct buffer *buffer);

/* Each copies to the file what a mapping would have put there, if it cannot be mapped. */
void buffer_save(struct buffer *buffer);
void buffer_save_all(void);

/* These two take no lock. The second returns false if a buffer is still mapped. */
bool buffer_any_holds(const void *address);
bool buffer_abandon_all(void);

#endif
