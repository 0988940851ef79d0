/* Applies a selection to call_tree by the rules of narrow.h, and sums the result again. */
#include "analyzer/report/stored_narrowing.h"

#include "analyzer/report/paths.h"
#include "analyzer/report/stored_narrowing.sql.h"
#include "analyzer/store/catalog_tables.h"
#include "analyzer/store/database.h"
#include "analyzer/store/meta.h"
#include "analyzer/store/rows.h"

/* What becomes of a stored path. */
struct fate {
    uint32_t node; /* the narrowed path that gets its self time, or 0 */
    uint32_t levels;
    bool is_under;
};

/* The counter of a pair of numbers, which starts at 0. */
static uint32_t *counter_of(GHashTable *counters, uint64_t first, uint32_t second)
{
    uint64_t key = first << 32 | second;
    uint64_t *entry = g_hash_table_lookup(counters, &key);
    if (!entry) {
        entry = g_memdup2((uint64_t[]){key, 0}, 2 * sizeof key);
        g_hash_table_add(counters, entry);
    }
    return (uint32_t *)(entry + 1);
}

static guint hash_pair(const void *key)
{
    return (guint)(*(const uint64_t *)key * UINT64_C(0x9e3779b97f4a7c15) >> 32);
}

static GHashTable *counters_new(void)
{
    return g_hash_table_new_full(hash_pair, g_int64_equal, g_free, NULL);
}

/* Finds or adds the narrowed path that `path` becomes beneath `parent`. */
static uint32_t add_path(struct paths *narrowed, GHashTable *index, uint32_t parent,
                         const struct path *path)
{
    /* Each thread's roots are its own. */
    uint32_t *found =
        counter_of(index, parent ? parent : UINT32_MAX - path->thread, path->function);
    if (!*found) {
        *found = narrowed->count++;
        narrowed->nodes[*found] = (struct path){
            .parent = parent,
            .next_sibling = narrowed->nodes[parent].first_child,
            .thread = path->thread,
            .function = path->function,
        };
        narrowed->nodes[parent].first_child = *found;
    }
    struct path *node = &narrowed->nodes[*found];
    node->calls += path->calls;
    node->total_ns += path->total_ns;
    node->total_overhead_ns += path->total_overhead_ns;
    return *found;
}

static bool thread_passes(const struct narrowing *narrowing, const struct catalog *catalog,
                          uint32_t thread)
{
    return !narrowing->thread_passes ||
           (thread > 0 && thread < catalog->threads->len &&
            narrowing->thread_passes(narrowing->data, catalog_thread(catalog, thread)));
}

static void narrow_paths(struct paths *paths, const struct narrowing *narrowing,
                         const struct catalog *catalog)
{
    g_autofree unsigned *roles = g_new0(unsigned, paths->functions);
    for (uint32_t id = 1; id < paths->functions && narrowing->function_roles; id++)
        roles[id] = narrowing->function_roles(narrowing->data, catalog_function(catalog, id));

    uint32_t count = paths->count;
    g_autofree struct path *stored = paths->nodes;
    paths->nodes = g_new0(struct path, count);
    paths->count = 1;
    g_autoptr(GHashTable) index = counters_new();
    g_autofree struct fate *fates = g_new0(struct fate, count);
    fates[0].is_under = !narrowing->only_under;
    for (uint32_t i = 1; i < count; i++) {
        const struct path *path = &stored[i];
        if (!thread_passes(narrowing, catalog, path->thread))
            continue;
        struct fate fate = fates[path->parent];
        fate.is_under |= (roles[path->function] & ROLE_UNDER) != 0;
        if (fate.is_under && !(roles[path->function] & ROLE_HIDDEN) &&
            (narrowing->depth == 0 || fate.levels < narrowing->depth)) {
            fate.node = add_path(paths, index, fate.node, path);
            fate.levels++;
        }
        paths->nodes[fate.node].self_ns += path->self_ns;
        paths->nodes[fate.node].overhead_ns += path->overhead_ns;
        fates[i] = fate;
    }
}

struct writing {
    const struct paths *paths;
    struct rows *tree, *outermost;
    GHashTable *open; /* by caller and callee; UINT32_MAX stands for any caller */
    int64_t depth;
};

static void write_path(void *data, const struct path *path, bool is_entering)
{
    struct writing *writing = data;
    const struct path *nodes = writing->paths->nodes;
    uint32_t *of_function = counter_of(writing->open, UINT32_MAX, path->function);
    uint32_t *of_pair = counter_of(writing->open, nodes[path->parent].function, path->function);
    if (is_entering) {
        ROWS_INTEGERS(writing->tree, path - nodes, path->thread, rows_optional(path->parent),
                      path->function, writing->depth, path->calls, path->total_ns, path->self_ns,
                      path->overhead_ns, path->total_overhead_ns);
        ROWS_INTEGERS(writing->outermost, path - nodes, *of_function == 0, *of_pair == 0);
    }
    int step = is_entering ? 1 : -1;
    *of_function += step;
    *of_pair += step;
    writing->depth += step;
}

static void copy_meta(sqlite3 *from, sqlite3 *to, GError **error)
{
    g_autoptr(sqlite3_stmt) row =
        query_prepare(from, "SELECT key, value FROM meta WHERE key <> 'objects'", error);
    g_autoptr(sqlite3_stmt) insert = query_prepare(to, "INSERT INTO meta VALUES (?, ?)", error);
    while (query_next(row, error)) {
        sqlite3_bind_value(insert, 1, sqlite3_column_value(row, 0));
        sqlite3_bind_value(insert, 2, sqlite3_column_value(row, 1));
        query_next(insert, error);
    }
}

static bool fill(sqlite3 *database, void *data, GError **error)
{
    struct report *report = data;
    g_autoptr(Paths) paths = paths_load(report->database, 0, error);
    if (!paths)
        return false;
    struct narrowing narrowing = selection_narrowing(&report->selection, report->catalog, NULL);
    narrow_paths(paths, &narrowing, report->catalog);

    g_autofree char *options = selection_options(&report->selection);
    copy_meta(report->database, database, error);
    meta_set_text(database, "narrowing", options, error);
    store_save_catalog(database, report->catalog, error);
    query_execute_named(database, stored_narrowing_sql, "create", error);
    g_autoptr(GHashTable) open = counters_new();
    struct writing writing = {paths, rows_begin(database, "call_tree", error),
                              rows_begin(database, "outermost", error), open, 0};
    paths_walk(paths, write_path, &writing);
    rows_end(writing.tree);
    rows_end(writing.outermost);
    return query_execute_named(database, stored_narrowing_sql, "sum", error);
}

static bool window_differs(const struct report *report, GError **error)
{
    int64_t from_ns =
        query_value(report->database, "SELECT value FROM meta WHERE key = 'from_ns'", error);
    int64_t to_ns =
        query_value(report->database, "SELECT value FROM meta WHERE key = 'to_ns'", error);
    return report->selection.from_ns != (from_ns == UNKNOWN ? 0 : from_ns) ||
           report->selection.to_ns != (to_ns == UNKNOWN ? INT64_MAX : to_ns);
}

const char *stored_narrowing_obstacle(const struct report *report, GError **error)
{
    if (window_differs(report, error))
        return "--from and --to need";
    return paths_are_capped(report->database, error) ? "its paths were capped, so narrowing needs"
                                                     : NULL;
}

sqlite3 *stored_narrowing_apply(struct report *report, GError **error)
{
    return *error ? NULL : database_temporary(fill, report, error);
}
