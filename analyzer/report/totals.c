/* Prints the totals by thread and by module. */
#include "analyzer/report/totals.h"

#include "analyzer/report/totals.sql.h"
#include "formats/text.h"

bool totals_print_threads(const struct report *report, GError **error)
{
    static const struct table_column columns[] = {
        {"rank", "rank", .kind = COLUMN_EXACT},
        {"shown_pid", "pid", COLUMN_EXACT, .is_spare = true},
        {"tid", "tid", .kind = COLUMN_EXACT},
        {"shown_name", "name", .kind = COLUMN_TEXT},
        {"start_ns", "start", COLUMN_TIME, .is_optional = true},
        {"life_ns", "life", COLUMN_TIME, .is_spare = true},
        {"cpu_percent", "on CPU", COLUMN_PERCENT, .is_spare = true},
        {"blocked_ns", "blocked", COLUMN_TIME, .is_spare = true},
        {"preempted_ns", "preempted", COLUMN_TIME, .is_spare = true},
        {"total_ns", "in calls", COLUMN_TIME, .doubt = "unresolved"},
        {"calls", "calls", .kind = COLUMN_COUNT},
        {"hottest", "hottest", COLUMN_TEXT, .is_spare = true},
        {0},
    };
    query_execute_named(report->database, totals_sql, "lives", error);
    g_autoptr(sqlite3_stmt) threads = query_named(report->database, totals_sql, "threads", error);
    return table_print(threads, report->format, columns, error);
}

bool totals_print_modules(const struct report *report, int functions, GError **error)
{
    static const struct table_column columns[] = {
        {"self_ns", "self", COLUMN_TIME, .doubt = "unresolved"},
        {"percent", "share", COLUMN_PERCENT, .is_spare = true},
        {"running_percent", "running", COLUMN_PERCENT, .is_spare = true},
        {"calls", "calls", .kind = COLUMN_COUNT},
        {"shown_name", "module, then its top functions", .kind = COLUMN_TEXT},
        {0},
    };
    query_execute_named(report->database, totals_sql, "lives", error);
    query_execute_named(report->database, totals_sql, "timed", error);
    g_autoptr(sqlite3_stmt) modules = query_named(report->database, totals_sql, "modules", error);
    query_bind_integer(modules, ":rows", functions ? functions : -1);
    return table_print(modules, report->format, columns, error);
}

char *totals_waiting_remark(sqlite3 *database, GError **error)
{
    /* The whole question reads every kept call. */
    g_autoptr(sqlite3_stmt) may_have = query_named(database, totals_sql, "may_have_waited", error);
    if (!query_next(may_have, error))
        return NULL;
    g_autoptr(sqlite3_stmt) row = query_named(database, totals_sql, "waiting", error);
    int64_t count = query_next(row, error) ? query_integer(row, 0) : 0;
    if (count == 0)
        return NULL;
    const char *advice =
        query_value(database, "SELECT count(*) FROM thread_state_totals", error) > 0
            ? "'top --sort cpu' leaves it out"
            : "'record --off-cpu' tells it apart";
    if (count > 1)
        return g_strdup_printf("%s threads were on the CPU for under half their lives: these are "
                               "wall-clock times, waiting included; %s.",
                               text_count(count).text, advice);
    return g_strdup_printf("Thread %s was on the CPU for under half its life (%.0f%%): these are "
                           "wall-clock times, waiting included; %s.",
                           query_text(row, 1), sqlite3_column_double(row, 2), advice);
}
