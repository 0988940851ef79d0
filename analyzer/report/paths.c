/* Loads and walks call_tree. */
#include "analyzer/report/paths.h"

#include "analyzer/report/paths.sql.h"

/* The index of an id among rising ones, or 0. */
static uint32_t index_of(const GArray *ids, int64_t id)
{
    const int64_t *values = &g_array_index(ids, int64_t, 0);
    if (id > 0 && id < ids->len && values[id] == id)
        return (uint32_t)id;
    uint32_t low = 0;
    for (uint32_t high = ids->len; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(values[middle] <= id ? &low : &high) = middle;
    }
    return values[low] == id ? low : 0;
}

struct paths *paths_load(sqlite3 *database, int64_t least_ns, GError **error)
{
    g_autoptr(Paths) paths = g_new0(struct paths, 1);
    paths->texts = g_string_chunk_new(1 << 16);
    paths->functions = (uint32_t)query_value(database, "SELECT count(*) + 1 FROM functions", error);

    GArray *nodes = g_array_new(FALSE, TRUE, sizeof(struct path));
    g_autoptr(GArray) ids = g_array_new(FALSE, TRUE, sizeof(int64_t));
    g_array_set_size(nodes, 1);
    g_array_set_size(ids, 1);
    g_autoptr(sqlite3_stmt) row = query_named(database, paths_sql, "paths", error);
    query_bind_integer(row, ":least", least_ns);
    while (query_next(row, error)) {
        int64_t id = sqlite3_column_int64(row, 0);
        struct path path = {
            .parent = index_of(ids, sqlite3_column_int64(row, 1)),
            .thread = (uint32_t)sqlite3_column_int64(row, 2),
            .function = (uint32_t)sqlite3_column_int64(row, 3),
            .calls = sqlite3_column_int64(row, 4),
            .total_ns = sqlite3_column_int64(row, 5),
            .self_ns = sqlite3_column_int64(row, 6),
            .overhead_ns = sqlite3_column_int64(row, 7),
            .total_overhead_ns = sqlite3_column_int64(row, 8),
        };
        if (path.function == 0 || path.function >= paths->functions)
            error_fail(error, "%s: call_tree names a function that is missing; analyze it again",
                       sqlite3_db_filename(database, "main"));
        struct path *parent = &g_array_index(nodes, struct path, path.parent);
        path.next_sibling = parent->first_child;
        parent->first_child = nodes->len;
        g_array_append_val(nodes, path);
        g_array_append_val(ids, id);
    }
    paths->count = nodes->len;
    paths->nodes = (void *)g_array_free(nodes, FALSE);
    return *error ? NULL : g_steal_pointer(&paths);
}

bool paths_load_names(struct paths *paths, sqlite3 *database, GError **error)
{
    paths->names = g_new0(const char *, paths->functions);
    for (uint32_t at = 1; at < paths->count; at++)
        paths->names[paths->nodes[at].function] = "";
    g_autoptr(sqlite3_stmt) row = query_named(database, paths_sql, "names", error);
    while (query_next(row, error)) {
        int64_t id = sqlite3_column_int64(row, 0);
        if (id > 0 && id < paths->functions && paths->names[id])
            paths->names[id] = g_string_chunk_insert_const(paths->texts, query_text(row, 1));
    }
    return !*error;
}

void paths_free(struct paths *paths)
{
    g_string_chunk_free(paths->texts);
    g_free((void *)paths->names);
    g_free(paths->nodes);
    g_free(paths);
}

bool paths_are_capped(sqlite3 *database, GError **error)
{
    return query_value(database,
                       "SELECT count(*) FROM anomalies WHERE kind IN ('depth_cap', 'node_cap')",
                       error) > 0;
}

void paths_walk(const struct paths *paths, paths_visitor *visit, void *data)
{
    for (uint32_t at = paths->nodes[0].first_child; at;) {
        visit(data, &paths->nodes[at], true);
        uint32_t next = paths->nodes[at].first_child;
        for (; !next && at; at = paths->nodes[at].parent) {
            visit(data, &paths->nodes[at], false);
            next = paths->nodes[at].next_sibling;
        }
        at = next;
    }
}
