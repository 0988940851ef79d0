/* tranalyze sql: runs any SQL on the database, with all_calls. */
#include "analyzer/calls/all_calls.h"
#include "analyzer/cli/command.h"
#include "analyzer/report/report.h"

#include <stdio.h>
#include <string.h>

/* What is written to a database in memory would be gone when the command ends. */
static int refuse_writing(void *is_refused, int action, const char *name,
                          const char *detail G_GNUC_UNUSED, const char *database,
                          const char *trigger G_GNUC_UNUSED)
{
    /* Creating a table inserts into the schema's; merely opening all_calls "updates" that. */
    bool writes = action == SQLITE_INSERT || action == SQLITE_DELETE ||
                  action == SQLITE_ALTER_TABLE ||
                  (action == SQLITE_UPDATE && strcmp(name, "sqlite_master") != 0);
    if (!writes || g_strcmp0(action == SQLITE_ALTER_TABLE ? name : database, "main") != 0)
        return SQLITE_OK;
    *(bool *)is_refused = true;
    return SQLITE_DENY;
}

static bool run_statements(const struct report *report, const char *sql, GError **error)
{
    static bool is_refused;
    if (!*sqlite3_db_filename(report->database, "main"))
        sqlite3_set_authorizer(report->database, refuse_writing, &is_refused);
    while (*sql && !ferror(stdout)) {
        g_autoptr(sqlite3_stmt) statement = NULL;
        if (sqlite3_prepare_v2(report->database, sql, -1, &statement, &sql) != SQLITE_OK)
            return is_refused
                       ? error_fail(error, "nothing can be saved, as this database is narrowed or "
                                           "otherwise made in memory; use CREATE TEMP TABLE, or "
                                           "write it with 'tranalyze FILE -o DB'")
                       : query_fail(report->database, error);
        /* Blanks and comments make no statement. */
        if (statement && !table_print(statement, report->format, NULL, error))
            return false;
    }
    return true;
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Report) report = {.is_table = true};
    g_autoptr(GOptionContext) options = command_options(command, NULL);
    report_add_options(&report, options);
    /* A query that opens with a comment is no option, and a blank before it keeps GLib off. */
    g_autofree char *query = NULL;
    for (int i = 1; i < argc && !query; i++) {
        if (g_str_has_prefix(argv[i], "--") && strchr(argv[i], '\n'))
            argv[i] = query = g_strconcat(" ", argv[i], NULL);
    }
    if (!command_parse(command, options, &argc, &argv, 1, 2, error))
        return ERROR_USAGE;
    if (!report_open(&report, argc > 2 ? argv[2] : NULL, error) || !report_narrow(&report, error))
        return ERROR_FAILED;
    if (all_calls_register(report.database, report.trace_path) != SQLITE_OK)
        query_fail(report.database, error);
    return !*error && run_statements(&report, argv[1], error) ? 0 : ERROR_FAILED;
}

const struct command sql_command = {
    .name = "sql",
    .arguments = "QUERY [FILE]",
    .summary = "Run any SQL on the database; all_calls has every call of the trace",
    .example = "tranalyze sql 'SELECT name, start_ns FROM all_calls WHERE duration_ns > 1e6'",
    .run = run,
};
