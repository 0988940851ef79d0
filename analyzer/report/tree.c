/* Draws branches as a table. */
#include "analyzer/report/tree.h"

#include "analyzer/report/branches.h"
#include "analyzer/report/terminal.h"
#include "analyzer/report/tree.sql.h"
#include "analyzer/store/rows.h"
#include "formats/text.h"

enum {
    FIGURES_WIDTH = 64, /* what a row needs beside its guides */
    LEAST_GUIDES = 6,
    MOST_GUIDES = 60,
    MOST_NAMES_IN_RUN = 3,
};

/* A callee with this share of its caller's time continues the caller's run. */
#define RUN_SHARE 0.9
#define HOT_SHARE 0.02

/* What is known of the listed branch at one depth, above the present one. */
struct ancestor {
    int64_t id;
    bool is_last;
};

/* Guides start afresh every so many levels, after the number of levels left out. */
static char *draw(const struct branch *branch, const struct ancestor *ancestors, uint32_t guides)
{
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
    size_t room = (MAX(terminal_width(), FIGURES_WIDTH) - FIGURES_WIDTH) / 2;
    uint32_t guides = (uint32_t)CLAMP(room, LEAST_GUIDES, MOST_GUIDES);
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
        g_autofree char *drawn = format == TABLE_TEXT ? draw(branch, ancestors, guides) : NULL;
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
        {"self_ns", "self", COLUMN_TIME, .is_optional = true, .doubt = "self_unresolved"},
        {"calls", "calls", .kind = COLUMN_COUNT},
        {"shown_name", inverted ? "function, then its callers" : "function", .kind = COLUMN_TEXT},
        {0},
    };
    g_autoptr(Paths) paths = paths_load(report->database, 0, error);
    if (!paths || !paths_load_names(paths, report->database, error))
        return false;
    g_auto(Branches) branches =
        branches_grow(paths, &report->correction, least_percent / 100, inverted);
    if (!print_branches(report->database, &branches, inverted, report->format, columns, error))
        return false;
    if (branches.hidden)
        report_note(report, "Hidden: %s branch%s under %g%%, with %s in all; --min 0 shows them.",
                    text_count(branches.hidden).text, branches.hidden == 1 ? "" : "es",
                    least_percent, text_duration(branches.hidden_ns).text);
    if (paths_are_capped(report->database, error))
        report_note(report, "Paths past a cap count as their nearest ancestor's self time; "
                            "analyze with --max-depth 0 --max-nodes 0 to see them.");
    return !*error;
}

/* One row of the hot path: a branch, and those to which it just passes its time on. */
struct run {
    guint first, last; /* in the list of branches */
    guint parent;      /* its parent's `first`, or G_MAXUINT */
    uint32_t depth;
};

/* A branch's heaviest child comes right after it. */
static guint run_end(const struct branch *list, guint first)
{
    guint last = first;
    while (list[last].children &&
           (list[last + 1].name == list[last].name ||
            (double)list[last + 1].most_ns >= RUN_SHARE * (double)list[first].most_ns))
        last++;
    return last;
}

static char *run_name(const struct branch *list, struct run run)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = run.first; i <= run.last; i++) {
        if (i == run.first || list[i].name != list[i - 1].name)
            g_ptr_array_add(names, (char *)list[i].name);
    }
    if (names->len > MOST_NAMES_IN_RUN)
        return g_strdup_printf("%s > … > %s", list[run.first].name, list[run.last].name);
    g_ptr_array_add(names, NULL);
    return g_strjoinv(" > ", (char **)names->pdata);
}

/* Offers the children of a run's last branch; with no run, the roots. */
static void offer_children(GArray *offered, const GArray *branches, const struct run *run)
{
    const struct branch *list = &g_array_index(branches, struct branch, 0);
    uint32_t depth = run ? list[run->last].depth + 1 : 0;
    for (guint i = run ? run->last + 1 : 0; i < branches->len && list[i].depth >= depth; i++) {
        if (list[i].depth > depth)
            continue;
        struct run child = {i, run_end(list, i), run ? run->first : G_MAXUINT,
                            run ? run->depth + 1 : 0};
        g_array_append_val(offered, child);
    }
}

static int compare_places(const void *left, const void *right)
{
    return ((const struct run *)left)->first < ((const struct run *)right)->first ? -1 : 1;
}

/* The heaviest runs, in the order of the tree. */
static GArray *choose_runs(const GArray *branches, unsigned count)
{
    const struct branch *list = &g_array_index(branches, struct branch, 0);
    GArray *chosen = g_array_new(FALSE, FALSE, sizeof(struct run));
    g_autoptr(GArray) offered = g_array_new(FALSE, FALSE, sizeof(struct run));
    offer_children(offered, branches, NULL);
    while (chosen->len < count && offered->len) {
        const struct run *runs = &g_array_index(offered, struct run, 0);
        guint best = 0;
        for (guint i = 1; i < offered->len; i++) {
            if (list[runs[i].first].total_ns > list[runs[best].first].total_ns)
                best = i;
        }
        struct run run = runs[best];
        g_array_remove_index(offered, best);
        g_array_append_val(chosen, run);
        offer_children(offered, branches, &run);
    }
    g_array_sort(chosen, compare_places);
    return chosen;
}

/* Leaves a branch for each chosen run. The new names go to `texts`. */
static void keep_heaviest_runs(struct branches *branches, unsigned count, GStringChunk *texts)
{
    g_autoptr(GArray) all = branches->list;
    g_autoptr(GArray) chosen = choose_runs(all, count);
    const struct branch *list = &g_array_index(all, struct branch, 0);
    const struct run *runs = &g_array_index(chosen, struct run, 0);
    branches->list = g_array_new(FALSE, FALSE, sizeof(struct branch));
    for (guint i = 0; i < chosen->len; i++) {
        struct branch branch = list[runs[i].first];
        g_autofree char *name = run_name(list, runs[i]);
        branch.name = g_string_chunk_insert(texts, name);
        branch.depth = runs[i].depth;
        branch.is_last = true;
        for (guint later = i + 1; later < chosen->len; later++)
            branch.is_last &= runs[later].parent != runs[i].parent;
        g_array_append_val(branches->list, branch);
    }
}

bool tree_print_hot_path(sqlite3 *database, const struct correction *correction, unsigned rows,
                         GError **error)
{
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
    g_autoptr(Paths) paths = paths_load(database, (int64_t)(whole_ns * HOT_SHARE / 2), error);
    if (!paths || !paths_load_names(paths, database, error))
        return false;

    g_auto(Branches) branches = branches_grow(paths, correction, HOT_SHARE, false);
    if (branches.list->len == 0) {
        branches_clear(&branches);
        branches = branches_grow(paths, correction, 0, false);
    }
    keep_heaviest_runs(&branches, rows, paths->texts);
    return print_branches(database, &branches, false, TABLE_TEXT, columns, error);
}
