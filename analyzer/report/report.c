/* Finds or builds the database that a report reads, and the trace that goes with it. */
#include "analyzer/report/report.h"

#include "analyzer/analysis/analysis.h"
#include "analyzer/report/caveats.h"
#include "analyzer/report/stored_narrowing.h"
#include "analyzer/report/terminal.h"
#include "analyzer/store/catalog_tables.h"
#include "analyzer/store/foreign.h"
#include "analyzer/store/meta.h"
#include "config.h"

#include <string.h>

void report_add_options(struct report *report, GOptionContext *options)
{
    const GOptionEntry entries[] = {
        {"csv", 0, 0, G_OPTION_ARG_NONE, &report->csv, "Print CSV, with exact figures", NULL},
        {"json", 0, 0, G_OPTION_ARG_NONE, &report->json, "Print JSON, with exact figures", NULL},
        {0},
    };
    if (report->is_table)
        g_option_context_add_main_entries(options, entries, NULL);
    selection_add_options(&report->selection, options);
}

void report_note(const struct report *report, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (report->is_table && !report->is_for_programs && report->format == TABLE_TEXT)
        terminal_say(STYLE_DIM, "%s", text);
    else
        terminal_warn("%s", text);
}

static char **symbol_folders_of(sqlite3 *database)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *lines = database ? meta_text(database, "symbol_folders", &error) : NULL;
    return lines ? g_strsplit(lines, "\n", -1) : NULL;
}

static bool open_trace(struct report *report, const char *database_path, GError **error)
{
    bool is_file = g_file_test(report->path, G_FILE_TEST_IS_REGULAR);
    report->trace_path = is_file ? g_strdup(report->path) : NULL;

    g_autoptr(GError) ignored = NULL;
    g_autoptr(sqlite3) stored =
        database_is_sqlite(database_path) ? database_open(database_path, &ignored) : NULL;
    if (stored && meta_has_source(stored, report->path, false) &&
        meta_is(stored, "source_growing", "0") && meta_is(stored, "version", PACKAGE_VERSION)) {
        report->database = g_steal_pointer(&stored);
        return true;
    }
    g_auto(GStrv) folders = symbol_folders_of(stored);
    g_auto(TestGlobs) test_globs = test_globs_load(stored);
    /* A merge is named after its first trace, and is not that trace's to replace. */
    bool may_replace = is_file && !(stored && meta_is_merged(stored));
    g_clear_pointer(&stored, sqlite3_close_v2);

    struct analysis analysis = {
        .trace_path = report->path,
        .caps = DEFAULT_CAPS,
        .test_globs = &test_globs,
        .symbol_folders = (const char *const *)folders,
    };
    g_autoptr(GError) problem = NULL;
    if (may_replace && foreign_check_output(database_path, &problem) &&
        analysis_to_file(&analysis, database_path, &problem)) {
        report->database = database_open(database_path, error);
        return report->database;
    }
    /* If the fault is the trace's, it comes up again here. */
    report->database = analysis_to_memory(&analysis, error);
    if (report->database && problem)
        terminal_warn("%s (this report was made without it)", problem->message);
    return report->database;
}

static bool open_input(struct report *report, GError **error)
{
    g_autofree char *beside = database_path_for(report->path);
    const char *path = report->path;
    if (!g_file_test(path, G_FILE_TEST_EXISTS) && database_is_sqlite(beside)) {
        terminal_warn("%s is gone; reading %s", path, beside);
        path = beside;
    } else if (!database_is_sqlite(path)) {
        return open_trace(report, beside, error);
    }
    report->database = database_open(path, error);
    if (report->database)
        report->trace_path = meta_find_trace(report->database, path, error);
    return !*error;
}

bool report_check_options(struct report *report, GError **error)
{
    if (report->csv && report->json)
        return error_usage(error, "--csv and --json exclude each other");
    if (report->csv || report->json)
        report->format = report->csv ? TABLE_CSV : TABLE_JSON;
    return selection_parse(&report->selection, error);
}

bool report_open(struct report *report, const char *path, GError **error)
{
    report->path = path ? path : REPORT_DEFAULT_TRACE;
    struct selection *selection = &report->selection;
    if (!report_check_options(report, error) || !open_input(report, error))
        return false;

    report->is_narrower = !selection_is_empty(selection);
    if (report->is_narrower &&
        !(report_catalog(report, error) && selection_check(selection, report->catalog, error)))
        return false;
    g_autofree char *stored = meta_text(report->database, "narrowing", error);
    if (stored && selection_inherit(selection, stored, error))
        report_note(report, REPORT_NARROWED, stored);
    g_auto(GStrv) caveats = caveats_list(report->database, CAVEATS_ALL, error);
    for (char **caveat = caveats; *caveat; caveat++)
        report_note(report, "%s", *caveat);
    return !*error;
}

struct catalog *report_catalog(struct report *report, GError **error)
{
    if (!report->catalog) {
        g_autoptr(Catalog) catalog = catalog_new();
        if (store_load_catalog(report->database, catalog, error))
            report->catalog = g_steal_pointer(&catalog);
    }
    return report->catalog;
}

static sqlite3 *analyze_narrowed(struct report *report, GError **error)
{
    sqlite3 *stored = report->database;
    g_auto(TestGlobs) test_globs = test_globs_load(stored);
    g_auto(GStrv) folders = symbol_folders_of(stored);
    struct analysis analysis = {
        .trace_path = report->trace_path,
        .caps = {(int64_t)meta_number(stored, "max_depth", error),
                 (int64_t)meta_number(stored, "max_fanout", error),
                 (int64_t)meta_number(stored, "max_calls", error),
                 (int64_t)meta_number(stored, "max_nodes", error)},
        .symbol_folders = (const char *const *)folders,
        .selection = selection_is_empty(&report->selection) ? NULL : &report->selection,
        .test_globs = report->test_globs ? report->test_globs : &test_globs,
        .skips_tests = !report->reads_tests,
        .earlier = stored,
    };
    return *error ? NULL : analysis_to_memory(&analysis, error);
}

static sqlite3 *make_narrowed(struct report *report, GError **error)
{
    const char *obstacle =
        report->reads_tests ? "these options need" : stored_narrowing_obstacle(report, error);
    bool is_whole = meta_is(report->database, "narrowing", NULL);
    if (!obstacle && is_whole && report->reads_only_paths)
        return stored_narrowing_apply(report, error);
    if (report->trace_path)
        return analyze_narrowed(report, error);

    g_autofree char *source = meta_lost_trace(report->database, report->path, error);
    if (obstacle && !*error)
        error_fail(error, "%s: %s the trace, %s, which is gone or has changed", report->path,
                   obstacle, source ? source : "its source");
    if (!*error)
        report_note(report, "The trace is gone, so this is narrowed from the database's paths: "
                            "with no percentiles, lines of calls, single calls or CPU times.");
    return stored_narrowing_apply(report, error);
}

bool report_narrow(struct report *report, GError **error)
{
    if (!report->is_narrower && !report->test_globs)
        return true;
    sqlite3 *narrowed = make_narrowed(report, error);
    if (!narrowed)
        return false;
    sqlite3_close_v2(report->database);
    report->database = narrowed;
    report->is_narrower = false;
    return true;
}

static void sql_place(sqlite3_context *context, int argc G_GNUC_UNUSED, sqlite3_value **argv)
{
    const char *file = (const char *)sqlite3_value_text(argv[0]);
    const char *line = (const char *)sqlite3_value_text(argv[1]);
    if (!file)
        return;
    const char *slash = strrchr(file, '/');
    sqlite3_result_text(context, g_strjoin(":", slash ? slash + 1 : file, line, NULL), -1, g_free);
}

void report_define_place(sqlite3 *database, GError **error)
{
    if (sqlite3_create_function(database, "place", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL,
                                sql_place, NULL, NULL) != SQLITE_OK)
        query_fail(database, error);
}

void report_clear(struct report *report)
{
    sqlite3_close_v2(report->database);
    g_clear_pointer(&report->catalog, catalog_free);
    selection_clear(&report->selection);
    g_free(report->trace_path);
}
