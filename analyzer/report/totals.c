/* Prints the totals by thread and by module. */
#include "analyzer/report/totals.h"

#include "analyzer/report/totals.sql.h"
#include "formats/text.h"

bool totals_print_threads(const struct report *report, GError **error)
{
    static const struct table_column columns[] = {
        {"rank", "rank", .kind = COLUMN_EXACT},
        {"shown_pid", "pid", .kind = COLUMN_EXACT},
        {"tid", "tid", .kind = COLUMN_EXACT},
        {"shown_name", "name", .kind = COLUMN_TEXT},
        {"start_ns", "start", COLUMN_TIME, .is_optional = true},
        {"life_ns", "life", .kind = COLUMN_TIME},
        {"cpu_percent", "on CPU", .kind = COLUMN_PERCENT},
        {"blocked_ns", "blocked", .kind = COLUMN_TIME},
        {"preempted_ns", "preempted", .kind = COLUMN_TIME},
        {"total_ns", "in calls", COLUMN_TIME, .doubt = "unresolved"},
        {"calls", "calls", .kind = COLUMN_COUNT},
        {"hottest", "hottest", .kind = COLUMN_TEXT},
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
        {"percent", "share", .kind = COLUMN_PERCENT},
        {"running_percent", "running", .kind = COLUMN_PERCENT},
        {"calls", "calls", .kind = COLUMN_COUNT},
        {"shown_name", "module, then its top functions", .kind = COLUMN_TEXT},
        {0},
    };
    query_execute_named(report->database, totals_sql, "lives", error);
    g_autoptr(sqlite3_stmt) modules = query_named(report->database, totals_sql, "modules", error);
    query_bind_integer(modules, ":rows", functions);
    return table_print(modules, report->format, columns, error);
}

char *totals_waiting_remark(sqlite3 *database, GError **error)
{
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
