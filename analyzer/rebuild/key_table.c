/* Adds to a key table, and grows it. */
#include "analyzer/rebuild/key_table.h"

enum {
    FIRST_SLOTS = 16,
    CACHE_LINE_BYTES = 64,
    MOST_PER_SLAB = 4096
};

void key_table_init(struct key_table *table)
{
    *table = (struct key_table){
        .slots = g_new0(uint64_t *, FIRST_SLOTS),
        .mask = FIRST_SLOTS - 1,
        .things = g_ptr_array_new(),
    };
}

void key_table_free_slots(struct key_table *table)
{
    g_clear_pointer(&table->slots, g_free);
}

void key_table_clear(struct key_table *table)
{
    g_free(table->slots);
    g_ptr_array_unref(table->things);
    g_slist_free_full(table->slabs, g_free);
}

static void place(struct key_table *table, uint64_t *thing)
{
    size_t slot = key_table_start(table, *thing);
    while (table->slots[slot])
        slot = (slot + 1) & table->mask;
    table->slots[slot] = thing;
}

static void grow(struct key_table *table)
{
    table->mask = table->mask * 2 + 1;
    g_free(table->slots);
    table->slots = g_new0(uint64_t *, table->mask + 1);
    for (size_t i = 0; i < table->things->len; i++)
        place(table, table->things->pdata[i]);
}

static void *allocate(struct key_table *table, size_t size_bytes)
{
    if (table->unused_bytes < size_bytes) {
        table->unused_bytes = size_bytes * CLAMP(table->things->len, 4, MOST_PER_SLAB);
        char *slab = g_malloc0(table->unused_bytes + CACHE_LINE_BYTES);
        table->slabs = g_slist_prepend(table->slabs, slab);
        table->unused = slab + (-(uintptr_t)slab % CACHE_LINE_BYTES);
    }
    table->unused_bytes -= size_bytes;
    table->unused += size_bytes;
    return table->unused - size_bytes;
}

void *key_table_add(struct key_table *table, uint64_t key, size_t size_bytes)
{
    if (table->things->len > table->mask / 4)
        grow(table);
    uint64_t *thing = allocate(table, size_bytes);
    *thing = key;
    g_ptr_array_add(table->things, thing);
    place(table, thing);
    return thing;
}
