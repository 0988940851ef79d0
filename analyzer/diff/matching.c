/* Pairs functions in passes, from the strictest key to the loosest. */
#include "analyzer/diff/matching.h"

#include "analyzer/diff/matching.sql.h"

#include <string.h>

/* Builds lie in different folders, so a tie is broken by ever fewer of a path's last parts. */
static const unsigned path_parts[] = {UINT_MAX, 8, 6, 5, 4, 3, 2, 1, 0};

struct entry {
    struct match match;
    const char *origin;   /* its file, or else its module */
    struct entry *joined; /* what it has become part of, or NULL */
    unsigned paired_in;   /* the last joining in which it found its partner */
};

struct matching {
    GStringChunk *texts;
    GPtrArray *entries; /* owns them all */
    GPtrArray *runs;    /* for each, a table from function id to entry */
    GPtrArray *matches; /* the entries that have joined no other */
    unsigned joinings;
};

static const char *keep_text(struct matching *matching, sqlite3_stmt *row, int column)
{
    const char *text = query_text(row, column);
    return text ? g_string_chunk_insert_const(matching->texts, text) : NULL;
}

static GPtrArray *load_run(struct matching *matching, sqlite3 *database, enum side side,
                           GError **error)
{
    GPtrArray *entries = g_ptr_array_new();
    GHashTable *by_id = g_hash_table_new(NULL, NULL);
    g_ptr_array_add(matching->runs, by_id);
    g_autoptr(sqlite3_stmt) row = query_named(database, matching_sql, "functions", error);
    struct entry *entry = NULL;
    while (query_next(row, error)) {
        const char *signature = keep_text(matching, row, 2), *origin = keep_text(matching, row, 5);
        if (!entry || entry->match.signature != signature || entry->origin != origin) {
            entry = g_new0(struct entry, 1);
            entry->match = (struct match){.name = keep_text(matching, row, 1),
                                          .signature = signature,
                                          .file = keep_text(matching, row, 3),
                                          .line = query_integer(row, 4)};
            entry->match.has_run[side] = true;
            entry->origin = origin;
            g_ptr_array_add(entries, entry);
            g_ptr_array_add(matching->entries, entry);
        }
        g_hash_table_insert(by_id, GSIZE_TO_POINTER(query_integer(row, 0)), entry);
    }
    return entries;
}

static const char *path_end(const char *path, unsigned parts)
{
    const char *at = path + strlen(path);
    for (; parts && at > path; at--) {
        if (at[-1] == '/' && --parts == 0)
            break;
    }
    return at;
}

/* From key to the entry that has it, or to NULL where several do. */
static GHashTable *index_unpaired(const GPtrArray *entries, unsigned joining, bool by_name,
                                  unsigned parts)
{
    GHashTable *index = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < entries->len; i++) {
        struct entry *entry = entries->pdata[i];
        if (entry->paired_in == joining)
            continue;
        char *key = g_strconcat(by_name ? entry->match.name : entry->match.signature, "\n",
                                path_end(entry->origin, parts), NULL);
        g_hash_table_insert(index, key, g_hash_table_contains(index, key) ? NULL : entry);
    }
    return index;
}

static void pair(const GPtrArray *kept, const GPtrArray *added, unsigned joining, bool by_name)
{
    for (size_t pass = 0; pass < G_N_ELEMENTS(path_parts); pass++) {
        g_autoptr(GHashTable) ours = index_unpaired(kept, joining, by_name, path_parts[pass]);
        if (g_hash_table_size(ours) == 0)
            return;
        g_autoptr(GHashTable) theirs = index_unpaired(added, joining, by_name, path_parts[pass]);
        GHashTableIter each;
        g_hash_table_iter_init(&each, theirs);
        for (void *key, *value; g_hash_table_iter_next(&each, &key, &value);) {
            struct entry *entry = value, *partner = g_hash_table_lookup(ours, key);
            if (!entry || !partner)
                continue;
            entry->joined = partner;
            entry->paired_in = partner->paired_in = joining;
            for (enum side side = 0; side < SIDES; side++)
                partner->match.has_run[side] |= entry->match.has_run[side];
        }
    }
}

/* What finds no partner among `kept` is appended to it. */
static void join(struct matching *matching, GPtrArray *kept, const GPtrArray *added, bool by_name)
{
    pair(kept, added, ++matching->joinings, false);
    if (by_name)
        pair(kept, added, matching->joinings, true);
    for (guint i = 0; i < added->len; i++) {
        if (!((struct entry *)added->pdata[i])->joined)
            g_ptr_array_add(kept, added->pdata[i]);
    }
}

struct matching *matching_new(sqlite3 *const *databases, size_t old_count, size_t count,
                              GError **error)
{
    g_autoptr(Matching) matching = g_new0(struct matching, 1);
    matching->texts = g_string_chunk_new(1 << 16);
    matching->entries = g_ptr_array_new_with_free_func(g_free);
    matching->runs = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    matching->matches = g_ptr_array_new();
    g_autoptr(GPtrArray) old = g_ptr_array_new();
    for (size_t run = 0; run < count; run++) {
        enum side side = run < old_count ? SIDE_OLD : SIDE_NEW;
        g_autoptr(GPtrArray) entries = load_run(matching, databases[run], side, error);
        join(matching, side == SIDE_OLD ? old : matching->matches, entries, false);
    }
    join(matching, matching->matches, old, true);
    for (guint i = 0; i < matching->matches->len; i++)
        ((struct entry *)matching->matches->pdata[i])->match.index = i;
    return *error ? NULL : g_steal_pointer(&matching);
}

void matching_free(struct matching *matching)
{
    g_ptr_array_unref(matching->matches);
    g_ptr_array_unref(matching->runs);
    g_ptr_array_unref(matching->entries);
    g_string_chunk_free(matching->texts);
    g_free(matching);
}

size_t matching_count(const struct matching *matching)
{
    return matching->matches->len;
}

const struct match *matching_at(const struct matching *matching, size_t index)
{
    return &((const struct entry *)matching->matches->pdata[index])->match;
}

const struct match *matching_find(const struct matching *matching, size_t run, int64_t function_id)
{
    const struct entry *entry =
        g_hash_table_lookup(matching->runs->pdata[run], GSIZE_TO_POINTER(function_id));
    while (entry && entry->joined)
        entry = entry->joined;
    return entry ? &entry->match : NULL;
}
