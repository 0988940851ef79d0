/* Reads the figures that the choice needs, and predicts the run that follows it. */
#include "analyzer/advise/advice.h"

#include "analyzer/advise/advice.sql.h"
#include "analyzer/advise/folding.h"
#include "analyzer/store/meta.h"
#include "formats/text.h"

#include <string.h>

/* A function is tiny if its own work in a call is less than this many pairs of hooks. */
#define TINY_HOOKS 10
/* Under the 5% that the manual promises, since shares move from run to run. */
#define WEIGHTY_SHARE 0.04
/* Where hooks are most of a run, a small error in their cost dwarfs what is left. So the least
 * that a program takes untraced allows for dearer hooks. */
#define DEARER_HOOKS 1.5

static struct advice_totals read_totals(sqlite3 *database, GError **error)
{
    g_autoptr(sqlite3_stmt) row = query_named(database, advice_sql, "whole", error);
    if (!query_next(row, error))
        return (struct advice_totals){0};
    double calls = sqlite3_column_double(row, 0), traced_ns = sqlite3_column_double(row, 1);
    double hooks_ns = sqlite3_column_double(row, 2);
    double cpu_ns = query_integer(row, 3) > 0 ? sqlite3_column_double(row, 3) : traced_ns;
    double floor_ns = MAX(calls, 1) * FOLDING_LEAST_WORK_NS;
    return (struct advice_totals){
        .calls = calls,
        .most_ns = MAX(traced_ns - hooks_ns, floor_ns),
        .least_ns = MAX(MIN(cpu_ns, traced_ns) - DEARER_HOOKS * hooks_ns, floor_ns),
    };
}

static struct candidate *read_candidates(const struct advice *advice, sqlite3 *database,
                                         size_t *count, GError **error)
{
    GArray *candidates = g_array_new(FALSE, FALSE, sizeof(struct candidate));
    g_autoptr(sqlite3_stmt) row = query_named(database, advice_sql, "functions", error);
    while (query_next(row, error)) {
        int64_t id = query_integer(row, 0);
        if (id <= 0 || id >= advice->catalog->functions->len)
            continue;
        struct candidate candidate = {
            .function = catalog_function(advice->catalog, (uint32_t)id),
            .calls = query_integer(row, 1),
            .self_ns = query_integer(row, 3),
            .is_weighty = sqlite3_column_double(row, 4) >= WEIGHTY_SHARE,
        };
        candidate.is_tiny =
            (double)candidate.self_ns < TINY_HOOKS * advice->call_ns * (double)candidate.calls;
        g_array_append_val(candidates, candidate);
    }
    *count = candidates->len;
    return (void *)g_array_free(candidates, FALSE);
}

/* `database` may be narrower than the candidates' own. */
static void choose(struct advice *advice, sqlite3 *database, GError **error)
{
    size_t count;
    g_autofree struct candidate *seen = read_candidates(advice, database, &count, error);
    double run_ns = read_totals(database, error).least_ns;
    g_autoptr(Paths) paths = paths_load(database, 0, error);
    if (!paths)
        return;
    folding_choose(seen, count, paths, advice->call_ns, run_ns);
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < count; i++) {
        if (seen[i].is_advised)
            g_hash_table_add(chosen, (void *)seen[i].function);
    }
    for (size_t i = 0; i < advice->count; i++) {
        struct candidate *candidate = &advice->candidates[i];
        candidate->is_advised = g_hash_table_contains(chosen, candidate->function);
    }
}

bool advice_make(struct advice *advice, struct report *report, GError **error)
{
    advice->catalog = report_catalog(report, error);
    advice->call_ns = correction_install(report->database, false, error).call_ns;
    if (*error)
        return false;
    if (advice->call_ns <= 0)
        return error_fail(error,
                          "%s: it does not tell what tracing cost; advice needs a trace that "
                          "libtrace recorded",
                          report->path);
    g_autofree char *narrowing = meta_text(report->database, "narrowing", error);
    advice->knows_whole = !narrowing;
    advice->trace_bytes = meta_number(report->database, "source_bytes", error);
    advice->whole = read_totals(report->database, error);
    advice->candidates = read_candidates(advice, report->database, &advice->count, error);
    if (!*error && report->is_narrower && report_narrow(report, error))
        correction_install(report->database, false, error);
    choose(advice, report->database, error);
    return !*error;
}

static void add_slowdown(GString *text, const struct advice *advice, double calls)
{
    double hooks_ns = calls * advice->call_ns;
    double bounds[] = {1 + hooks_ns / advice->whole.most_ns, 1 + hooks_ns / advice->whole.least_ns};
    char words[2][32];
    for (size_t i = 0; i < 2; i++)
        g_snprintf(words[i], sizeof words[i], "%.*f", bounds[i] < 2 ? 2 : bounds[i] < 10,
                   bounds[i]);
    if (strcmp(words[0], words[1]) != 0)
        g_string_append_printf(text, "%s to ", words[0]);
    g_string_append(text, words[1]);
}

char *advice_prediction(const struct advice *advice)
{
    int64_t functions = 0, calls = 0;
    for (size_t i = 0; i < advice->count; i++) {
        functions += advice->candidates[i].removed_by != NULL;
        calls += advice->candidates[i].removed_by ? advice->candidates[i].calls : 0;
    }
    if (!advice->knows_whole)
        return g_strdup("No prediction: the database holds only part of the run.");
    GString *text = g_string_new(NULL);
    double all = advice->whole.calls, staying = all - (double)calls;
    if (functions == 0) {
        g_string_append(text, "Nothing to leave out. The hooks make the run ");
        add_slowdown(text, advice, all);
        return g_string_free(g_string_append(text, " times as slow as untraced."), FALSE);
    }
    g_autofree char *size = g_format_size((guint64)advice->trace_bytes);
    g_autofree char *new_size = g_format_size((guint64)(advice->trace_bytes * staying / all));
    g_string_append_printf(text,
                           "Without %s function%s, %s of %s calls stay.\n"
                           "Predicted size: %s and the names, down from %s.\nPredicted slow-down: ",
                           text_count(functions).text, functions == 1 ? "" : "s",
                           text_count((int64_t)staying).text, text_count((int64_t)all).text,
                           new_size, size);
    add_slowdown(text, advice, staying);
    g_string_append(text, " times, down from ");
    add_slowdown(text, advice, all);
    return g_string_free(g_string_append_c(text, '.'), FALSE);
}

bool advice_print_rows(const struct advice *advice, const struct report *report, GError **error)
{
    query_execute_named(report->database, advice_sql, "create_rows", error);
    g_autoptr(sqlite3_stmt) add = query_named(report->database, advice_sql, "add_row", error);
    for (size_t i = 0; i < advice->count; i++) {
        const struct candidate *candidate = &advice->candidates[i];
        if (!candidate->removed_by)
            continue;
        query_bind_integer(add, ":id", candidate->function->id);
        query_bind_integer(add, ":calls", candidate->calls);
        query_bind_integer(add, ":self_ns", candidate->self_ns);
        query_bind_integer(add, ":hooks_ns", (int64_t)((double)candidate->calls * advice->call_ns));
        query_bind_text(add, ":pattern", candidate->removed_by);
        query_bind_integer(add, ":is_advised", candidate->is_advised);
        query_next(add, error);
    }
    g_autoptr(sqlite3_stmt) rows = query_named(report->database, advice_sql, "rows", error);
    return table_print(rows, report->format, NULL, error);
}

void advice_clear(struct advice *advice)
{
    for (size_t i = 0; i < advice->count; i++)
        g_free(advice->candidates[i].removed_by);
    g_free(advice->candidates);
}
