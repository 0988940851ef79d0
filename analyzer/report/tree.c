/* Draws branches as a table. */
#include "analyzer/report/tree.h"

#include "analyzer/report/branches.h"
#include "analyzer/report/terminal.h"
#include "analyzer/report/tree.sql.h"
#include "analyzer/store/rows.h"
#include "formats/text.h"

enum {
    FIGURES_WIDTH = 72, /* what a row needs beside its guides */
    LEAST_GUIDES = 6,
    MOST_GUIDES = 60,
    MOST_NAMES_IN_RUN = 3,
};

/* A callee with this share of its caller's time continues the caller's run. */
#define RUN_SHARE 0.9

/* What is known of the listed branch at one depth, above the present one. */
struct ancestor {
    int64_t id;
    bool is_last;
};

/* Guides start afresh every so many levels, after the number of levels left out. */
static char *draw(const struct branch *branch, const struct ancestor *ancestors)
{
    size_t room = (MAX(terminal_width(), FIGURES_WIDTH) - FIGURES_WIDTH) / 2;
    uint32_t guides = (uint32_t)CLAMP(room, LEAST_GUIDES, MOST_GUIDES);
    uint32_t skipped = branch->depth ? (branch->depth - 1) / guides * guides : 0;
    GString *line = g_string_new(NULL);
    if (skipped)
        g_string_printf(line, "+%u ", skipped);
    for (uint32_t depth = skipped + 1; depth < branch->depth; depth++)
        g_string_append(line, ancestors[depth].is_last ? "  " : "│ ");
    if (branch->depth)
        g_string_append(line, branch->is_last ? "└ " : "├ ");
    return g_string_free(g_string_append(line, branch->name), FALSE);
}

static bool print_branches(sqlite3 *database, const struct branches *branches, bool inverted,
                           enum table_format format, const struct table_column *columns,
                           GError **error)
{
    query_execute_named(database, tree_sql, "create", error);
    struct rows *rows = rows_begin(database, "branches", error);
    g_autofree struct ancestor *ancestors = g_new0(struct ancestor, branches->list->len + 1);
    for (guint i = 0; i < branches->list->len && !*error; i++) {
        const struct branch *branch = &g_array_index(branches->list, struct branch, i);
        ancestors[branch->depth] = (struct ancestor){i + 1, branch->is_last};
        ROWS_INTEGERS(rows, i + 1, branch->depth ? ancestors[branch->depth - 1].id : UNKNOWN,
                      branch->depth, branch->calls, branch->total_ns,
                      inverted ? UNKNOWN : branch->self_ns, branch->is_unresolved,
                      inverted ? UNKNOWN : branch->is_self_unresolved);
        g_autofree char *drawn = format == TABLE_TEXT ? draw(branch, ancestors) : NULL;
        rows_text(rows, branch->name);
        rows_text(rows, drawn);
    }
    rows_end(rows);
    g_autoptr(sqlite3_stmt) select = query_named(database, tree_sql, "rows", error);
    query_bind_integer(select, ":whole_ns", branches->total_ns);
    return table_print(select, format, columns, error);
}

bool tree_print(const struct report *report, double least_percent, bool inverted, GError **error)
{
    const struct table_column columns[] = {
        {"total_ns", inverted ? "self" : "total", COLUMN_TIME, .doubt = "unresolved"},
        {"percent", "share", .kind = COLUMN_PERCENT},
        {"self_ns", "self", COLUMN_TIME, true, "self_unresolved"},
        {"calls", "calls", .kind = COLUMN_COUNT},
        {"shown_name", inverted ? "function, then its callers" : "function", .kind = COLUMN_TEXT},
        {0},
    };
    g_autoptr(Paths) paths = paths_load(report->database, 0, error);
    if (!paths)
        return false;
    g_auto(Branches) branches =
        branches_grow(paths, &report->correction, least_percent / 100, inverted);
    if (!print_branches(report->database, &branches, inverted, report->format, columns, error))
        return false;
    if (branches.hidden)
        report_note(report, "Hidden: %s branch%s under %g%%, with %s in all; --min 0 shows them.",
                    text_count(branches.hidden).text, branches.hidden == 1 ? "" : "es",
                    least_percent, text_duration(branches.hidden_ns).text);
    if (query_value(report->database,
                    "SELECT count(*) FROM anomalies WHERE kind IN ('depth_cap', 'node_cap')",
                    error) > 0)
        report_note(report, "Paths past a cap count as their nearest ancestor's self time; "
                            "analyze with --max-depth 0 --max-nodes 0 to see them.");
    return !*error;
}

/* Joins each run into its first branch. The new names go to `texts`. */
static void join_runs(struct branches *branches, GStringChunk *texts)
{
    struct branch *list = &g_array_index(branches->list, struct branch, 0);
    g_autofree uint32_t *new_depths = g_new0(uint32_t, branches->list->len + 1);
    guint kept = 0;
    for (guint first = 0, last = 0; first < branches->list->len; first = ++last) {
        while (list[last].children == 1 &&
               (double)list[last + 1].most_ns >= RUN_SHARE * (double)list[first].most_ns)
            last++;
        g_autoptr(GString) name = g_string_new(list[first].name);
        bool is_long = last - first >= MOST_NAMES_IN_RUN;
        g_string_append(name, is_long ? " > …" : "");
        for (guint i = is_long ? last : first + 1; i <= last; i++)
            g_string_append_printf(name, " > %s", list[i].name);

        struct branch run = list[first];
        run.name = g_string_chunk_insert(texts, name->str);
        run.depth = new_depths[run.depth];
        new_depths[list[last].depth + 1] = run.depth + 1;
        list[kept++] = run;
    }
    g_array_set_size(branches->list, kept);
}

bool tree_print_hot_path(sqlite3 *database, const struct correction *correction, unsigned rows,
                         GError **error)
{
    static const double shares[] = {0.02, 0.05, 0.1, 0.15, 0.2, 0.3};
    const struct table_column columns[] = {
        {"total_ns", "total", COLUMN_TIME, .doubt = "unresolved"},
        {"percent", "share", .kind = COLUMN_PERCENT},
        {"shown_name",
         correction->call_ns > 0 && !correction->is_on ? "hot path, hooks included" : "hot path",
         .kind = COLUMN_TEXT},
        {0},
    };
    g_autoptr(sqlite3_stmt) whole = query_named(database, tree_sql, "whole", error);
    double whole_ns = query_next(whole, error) ? sqlite3_column_double(whole, 0) : 0;
    sqlite3_reset(whole);
    /* Half, since the self times, each held at zero or more, add up to more than the roots'. */
    g_autoptr(Paths) paths = paths_load(database, (int64_t)(whole_ns * shares[0] / 2), error);
    if (!paths)
        return false;

    g_auto(Branches) branches = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(shares) && (!i || branches.list->len > rows); i++) {
        branches_clear(&branches);
        branches = branches_grow(paths, correction, shares[i], false);
        join_runs(&branches, paths->texts);
        /* Many roots of equal weight: better the first few than none. */
        if (branches.list->len == 0) {
            branches_clear(&branches);
            branches = branches_grow(paths, correction, i ? shares[i - 1] : 0, false);
            join_runs(&branches, paths->texts);
            break;
        }
    }
    g_array_set_size(branches.list, MIN(rows, branches.list->len));
    return print_branches(database, &branches, false, TABLE_TEXT, columns, error);
}
