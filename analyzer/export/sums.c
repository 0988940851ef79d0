/* Copies call_tree, function_stats and call_sites into the forms that exporters take. */
#include "analyzer/export/sums.h"

#include "analyzer/export/export.sql.h"
#include "analyzer/report/paths.h"
#include "formats/text.h"

/* Exporters use ids as indexes, and a user may have edited the database. */
static bool is_among(const GPtrArray *things, int64_t id, const struct report *report,
                     GError **error)
{
    return (id > 0 && id < things->len) ||
           error_fail(error, "%s: a row refers to one that is missing; analyze it again",
                      report->path);
}

void sums_load_paths(struct report *report, struct export *export)
{
    GError **error = &export->error;
    g_autoptr(Paths) paths = paths_load(report->database, 0, error);
    if (!paths)
        return;
    export->paths = g_array_sized_new(FALSE, TRUE, sizeof(struct export_path), paths->count);
    g_array_set_size(export->paths, paths->count);
    for (uint32_t i = 1; i < paths->count; i++) {
        const struct path *path = &paths->nodes[i];
        if (!is_among(export->catalog->threads, path->thread, report, error))
            return;
        g_array_index(export->paths, struct export_path, i) = (struct export_path){
            path->parent, path->thread, path->function, path->calls,
            correction_net_ns(&report->correction, path->self_ns, path->overhead_ns)};
    }
    g_autoptr(sqlite3_stmt) row = query_named(report->database, export_sql, "folded paths", error);
    if (query_next(row, error))
        export_note(export,
                    "%s calls lie past the depth or node cap, and their time is their callers' "
                    "own here; analyze with --max-depth 0 --max-nodes 0 to have them.",
                    text_count(query_integer(row, 0)).text);
}

void sums_load_graph(struct report *report, struct export *export)
{
    GError **error = &export->error;
    const GPtrArray *functions = export->catalog->functions;
    export->nodes = g_array_new(FALSE, TRUE, sizeof(struct export_node));
    export->arcs = g_array_new(FALSE, TRUE, sizeof(struct export_arc));
    g_array_set_size(export->nodes, functions->len);
    struct export_node *nodes = &g_array_index(export->nodes, struct export_node, 0);

    g_autoptr(sqlite3_stmt) node = query_named(report->database, export_sql, "nodes", error);
    while (query_next(node, error) && is_among(functions, query_integer(node, 0), report, error))
        nodes[query_integer(node, 0)] = (struct export_node){
            true, query_integer(node, 1), query_integer(node, 2), query_integer(node, 3)};

    g_autoptr(sqlite3_stmt) site = query_named(report->database, export_sql, "arcs", error);
    while (query_next(site, error)) {
        int64_t caller = query_integer(site, 0), callee = query_integer(site, 1);
        if ((caller && !is_among(functions, caller, report, error)) ||
            !is_among(functions, callee, report, error))
            return;
        const char *file = query_text(site, 2);
        struct export_arc arc = {
            .caller = (uint32_t)caller,
            .callee = (uint32_t)callee,
            .file = file ? catalog_text(report->catalog, file) : NULL,
            .line = (uint32_t)sqlite3_column_int64(site, 3),
            .calls = query_integer(site, 4),
            .total_ns = query_integer(site, 5),
        };
        nodes[caller].has_run = nodes[callee].has_run = true;
        g_array_append_val(export->arcs, arc);
    }
}
