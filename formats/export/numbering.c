/* A hash table and an array that are each other's inverse. */
#include "formats/export/numbering.h"

G_STATIC_ASSERT(sizeof(void *) == 2 * sizeof(uint32_t));

static uint32_t number_of(struct numbering *numbering, void *thing, bool is_text)
{
    void *number = NULL;
    if (g_hash_table_lookup_extended(numbering->numbers, thing, NULL, &number))
        return GPOINTER_TO_UINT(number);
    if (is_text)
        thing = g_strdup(thing);
    g_hash_table_insert(numbering->numbers, thing, GUINT_TO_POINTER(numbering->things->len));
    g_ptr_array_add(numbering->things, thing);
    return numbering->things->len - 1;
}

struct numbering numbering_of_texts(void)
{
    return (struct numbering){g_hash_table_new(g_str_hash, g_str_equal),
                              g_ptr_array_new_with_free_func(g_free)};
}

uint32_t numbering_text(struct numbering *numbering, const char *text)
{
    return number_of(numbering, (void *)text, true);
}

/* GLib's own hash of a pointer ignores the first of the pair. */
static guint hash_pair(const void *pair)
{
    return numbering_hash((uint32_t)(GPOINTER_TO_SIZE(pair) >> 32), GPOINTER_TO_UINT(pair));
}

struct numbering numbering_of_pairs(void)
{
    return (struct numbering){g_hash_table_new(hash_pair, NULL), g_ptr_array_new()};
}

uint32_t numbering_pair(struct numbering *numbering, uint32_t first, uint32_t second)
{
    return number_of(numbering, GSIZE_TO_POINTER((uint64_t)first << 32 | second), false);
}

void numbering_clear(struct numbering *numbering)
{
    g_hash_table_unref(numbering->numbers);
    g_ptr_array_unref(numbering->things);
}
