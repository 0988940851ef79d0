/* Two things with one hash count once. The catalog's exact count then has the last word. */
#include "formats/census.h"

#include <xxhash.h>

enum {
    BYTES_PER_STEP = 1 << 20
};

void census_add(GHashTable *set, const void *identity, size_t size_bytes)
{
    g_hash_table_add(set, GSIZE_TO_POINTER(XXH3_64bits(identity, size_bytes)));
}

static struct census *census_new(void)
{
    struct census *census = g_new0(struct census, 1);
    census->functions = g_hash_table_new(NULL, NULL);
    census->threads = g_hash_table_new(NULL, NULL);
    census->meanings = g_hash_table_new(NULL, NULL);
    return census;
}

void census_free(struct census *census)
{
    g_hash_table_unref(census->functions);
    g_hash_table_unref(census->threads);
    g_hash_table_unref(census->meanings);
    g_free(census);
}

static bool check(const struct source *source, size_t functions, size_t threads, GError **error)
{
    if (functions > CENSUS_MAX_FUNCTIONS)
        return error_fail(error, "%s: it has more than %d functions, which is the limit",
                          source->path, CENSUS_MAX_FUNCTIONS);
    return threads <= CENSUS_MAX_THREADS ||
           error_fail(error, "%s: it has more than %d threads and fibers, which is the limit",
                      source->path, CENSUS_MAX_THREADS);
}

bool census_check_catalog(const struct source *source, GError **error)
{
    const struct catalog *catalog = source->catalog;
    return check(source, catalog->functions->len - 1, catalog->threads->len - 1, error);
}

bool census_step(struct source *source, GError **error)
{
    if (!source->census)
        source->census = census_new();
    struct census *census = source->census;
    census->pause_offset = census->offset + BYTES_PER_STEP;
    bool has_more = source->count(source, census);
    bool is_within = check(source, g_hash_table_size(census->functions),
                           g_hash_table_size(census->threads), error);
    if (!has_more || !is_within)
        g_clear_pointer(&source->census, census_free);
    if (!has_more && is_within)
        source->count = NULL;
    return is_within;
}

bool census_finish(struct source *source, GError **error)
{
    while (source->count)
        if (!census_step(source, error))
            return false;
    return true;
}
