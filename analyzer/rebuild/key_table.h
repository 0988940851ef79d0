/* A hash set of things that each start with their 64-bit key. It exists, beside
 * GLib's, because a lookup has to be inlined into the per-record loop. */
#ifndef ANALYZER_REBUILD_KEY_TABLE_H
#define ANALYZER_REBUILD_KEY_TABLE_H

#include "formats/rarely.h"

#include <glib.h>
#include <stdint.h>

struct key_table {
    uint64_t **slots; /* at most a quarter full, so that the first probe mostly decides */
    size_t mask;
    GPtrArray *things; /* in the order added */
    char *unused;      /* the rest of the last slab */
    size_t unused_bytes;
    GSList *slabs;
};

void key_table_init(struct key_table *table);
/* Nothing can be found or added afterwards; the things stay. */
void key_table_free_slots(struct key_table *table);
/* Frees the things too. */
void key_table_clear(struct key_table *table);

static inline uint64_t key_of_pair(uint32_t first, uint32_t second)
{
    return (uint64_t)first << 32 | second;
}

static inline uint32_t key_first(uint64_t key)
{
    return (uint32_t)(key >> 32);
}

static inline size_t key_table_start(const struct key_table *table, uint64_t key)
{
    return (size_t)((key * 0x9e3779b97f4a7c15U) >> 36) & table->mask;
}

static inline void *key_table_find(const struct key_table *table, uint64_t key)
{
    for (size_t slot = key_table_start(table, key);; slot = (slot + 1) & table->mask) {
        uint64_t *thing = table->slots[slot];
        if (RARELY(!thing) || !RARELY(*thing != key))
            return thing;
    }
}

/* Adds a thing that is zero after its key, and never moves. The key must be new. */
void *key_table_add(struct key_table *table, uint64_t key, size_t size_bytes);

#endif
