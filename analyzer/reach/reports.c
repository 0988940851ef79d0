/* Runs the queries about tests, and prints their rows. */
#include "analyzer/reach/reports.h"

#include "analyzer/reach/reports.sql.h"
#include "analyzer/report/tree.h"
#include "analyzer/select/nearest.h"
#include "analyzer/select/pattern.h"
#include "analyzer/symbols/system_code.h"

bool test_reports_prepare(const struct report *report, GError **error)
{
    if (query_value(report->database, "SELECT count(*) FROM tests", error) == 0)
        return error_fail(error,
                          "%s: no test of cmocka, GoogleTest or Check ran; instrument the tests' "
                          "own files too, or name their functions with --test GLOB",
                          report->path);
    report_define_place(report->database, error);
    return query_execute_named(report->database, reports_sql, "create", error);
}

bool test_reports_list(const struct report *report, bool only_chosen, GError **error)
{
    static const struct table_column columns[] = {
        {"duration_ns", "time", .kind = COLUMN_TIME},
        {"calls", "calls", .kind = COLUMN_COUNT},
        {"functions", "functions", COLUMN_COUNT, .is_optional = true},
        {"test", "test", .kind = COLUMN_TEXT},
        {"shown_remark", "remark", COLUMN_TEXT, .is_optional = true},
        {0},
    };
    query_execute_named(report->database, reports_sql, only_chosen ? "list_chosen" : "list_all",
                        error);
    g_autoptr(sqlite3_stmt) select = query_named(report->database, reports_sql, "list", error);
    return table_print(select, report->format, columns, error);
}

static bool fail_unmatched(sqlite3 *database, const char *name, GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(sqlite3_stmt) row = query_prepare(database, "SELECT test FROM named_tests", error);
    while (query_next(row, error))
        g_ptr_array_add(known, g_strdup(query_text(row, 0)));
    g_autofree char *nearest = nearest_list(name, known, "");
    return !*error && error_fail(error, "no test matches '%s'; %s%s", name,
                                 nearest ? "nearest: " : "'tranalyze tests' lists them",
                                 nearest ? nearest : "");
}

bool test_reports_show(struct report *report, const char *name, GError **error)
{
    sqlite3 *database = report->database;
    g_autoptr(sqlite3_stmt) match = query_named(database, reports_sql, "match", error);
    query_bind_text(match, ":name", name);
    query_next(match, error);
    int64_t runs = query_value(database, "SELECT count(*) FROM shown", error);
    if (runs == 0)
        return fail_unmatched(database, name, error);
    if (runs > 1)
        report_note(report, "%" G_GINT64_FORMAT " runs of tests match; this is their sum.", runs);
    return query_execute_named(database, reports_sql, "show", error) &&
           tree_print(report, 0, false, error);
}

bool test_reports_reaching(struct report *report, const char *function, GError **error)
{
    static const struct table_column columns[] = {
        {"calls", "calls", .kind = COLUMN_COUNT},
        {"total_ns", "total", .kind = COLUMN_TIME},
        {"test", "test", .kind = COLUMN_TEXT},
        {"phase", "first in", COLUMN_TEXT, .is_optional = true},
        {"shown_path", "path", .kind = COLUMN_TEXT},
        {0},
    };
    sqlite3 *database = report->database;
    if (!report_catalog(report, error))
        return false;
    g_autoptr(GError) unmatched = NULL;
    g_autoptr(GPtrArray) functions = pattern_find(function, report->catalog, &unmatched);
    g_autoptr(sqlite3_stmt) known = query_named(database, reports_sql, "is_instrumented", error);
    query_bind_text(known, ":name", function);
    if (!functions && !query_next(known, error) && !*error) {
        g_propagate_error(error, g_steal_pointer(&unmatched));
        return false;
    }
    g_autofree char *ids = functions ? pattern_ids(functions) : g_strdup("[]");
    g_autoptr(sqlite3_stmt) select = query_named(database, reports_sql, "reaching", error);
    query_bind_text(select, ":ids", ids);
    bool is_reached = query_next(select, error);
    sqlite3_reset(select);
    if (is_reached || report->format != TABLE_TEXT)
        return table_print(select, report->format, columns, error);
    if (!*error)
        report_note(report, "No test reaches %s.", function);
    return !*error;
}

/* is_hidden(module_id, name, file): whether --skip or --no-system hides it. */
static void sql_is_hidden(sqlite3_context *context, int argc G_GNUC_UNUSED, sqlite3_value **argv)
{
    const struct narrowing *narrowing = sqlite3_user_data(context);
    const char *name = (const char *)sqlite3_value_text(argv[1]);
    struct function function = {
        .place.module = (uint32_t)sqlite3_value_int64(argv[0]),
        .name = name ? name : "",
        .signature = name ? name : "",
        .file = (const char *)sqlite3_value_text(argv[2]),
    };
    function.is_system = system_code_includes(&function);
    sqlite3_result_int(context,
                       narrowing->function_roles &&
                           narrowing->function_roles(narrowing->data, &function) & ROLE_HIDDEN);
}

bool test_reports_unreached(struct report *report, GError **error)
{
    static const struct table_column columns[] = {
        {"name", "function", .kind = COLUMN_TEXT},
        {"shown_place", "defined at", .kind = COLUMN_TEXT},
        {"shown_calls", "calls outside tests", COLUMN_COUNT, .is_optional = true},
        {0},
    };
    sqlite3 *database = report->database;
    if (!report_catalog(report, error))
        return false;
    struct narrowing narrowing = selection_narrowing(&report->selection, report->catalog, NULL);
    if (sqlite3_create_function(database, "is_hidden", 3, SQLITE_UTF8, &narrowing, sql_is_hidden,
                                NULL, NULL) != SQLITE_OK)
        return query_fail(database, error);
    g_autoptr(sqlite3_stmt) select = query_named(database, reports_sql, "unreached", error);
    table_print(select, report->format, columns, error);
    g_autoptr(sqlite3_stmt) module = query_named(database, reports_sql, "unlisted", error);
    while (query_next(module, error))
        report_note(report,
                    "%s was gone or changed at the analysis, so its functions that never "
                    "ran are missing here.",
                    query_text(module, 0));
    return !*error;
}
