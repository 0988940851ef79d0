/* The cache from a call's site to the bytes that name it in a chunk. Safe in a signal handler. */
#ifndef LIBTRACE_SLOTS_H
#define LIBTRACE_SLOTS_H

#include "libtrace/stack.h"

struct slot {
    struct site site; /* a null hook_return marks an empty entry */
    uint16_t code;    /* the bytes that name it in an enter record */
    uint16_t code_bytes;
    uint32_t module; /* of the function */
};

/* Open-addressed and at most half full. Only a cache: a site may get several slots.
 * A probe never wraps round, so the last place that a site can hash to has room after it. */
#define SLOTS_ENTRIES(places) ((places) + (places) / 2)

struct slot_table {
    struct slot *entries;
    uint32_t mask;
    uint32_t filled;
    uint32_t *filled_entries;
};

/* The site's entry, or the empty one where it belongs. */
static inline struct slot *slots_probe(struct slot *entries, uint32_t mask, struct site site)
{
    uint64_t key = site.function + site.call_return + (site.hook_return << 3);
    struct slot *slot = &entries[key * 0x9e3779b97f4a7c15 >> 40 & mask];
    for (;; slot++) {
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

#endif
