/* Prints the spread of each function over the ranks, after a verdict. */
#include "analyzer/report/ranks.h"

#include "analyzer/report/ranks.sql.h"
#include "analyzer/report/terminal.h"
#include "formats/text.h"

static void print_verdict(sqlite3 *database, int64_t ranks, GError **error)
{
    g_autoptr(sqlite3_stmt) cause = query_named(database, ranks_sql, "cause", error);
    if (query_next(cause, error))
        terminal_say(STYLE_BOLD, "Rank %jd lags: %s in %s itself, where the median rank has %s.",
                     (intmax_t)query_integer(cause, 0), text_duration(query_integer(cause, 2)).text,
                     query_text(cause, 1), text_duration(query_integer(cause, 3)).text);
    else if (ranks > 1)
        terminal_say(STYLE_BOLD, "None of the %s ranks lags.", text_count(ranks).text);
}

bool ranks_print(const struct report *report, int rows, GError **error)
{
    static const struct table_column columns[] = {
        {"min_ns", "least", COLUMN_TIME, .is_spare = true},
        {"mean_ns", "mean", .kind = COLUMN_TIME},
        {"max_ns", "greatest", .kind = COLUMN_TIME},
        {"lagging_rank", "lags", .kind = COLUMN_COUNT},
        {"role", "role", COLUMN_TEXT, .is_optional = true},
        {"shown_name", "function", .kind = COLUMN_TEXT},
        {0},
    };
    sqlite3 *database = report->database;
    if (query_value(database, "SELECT count(rank) FROM processes", error) == 0)
        return error_fail(error,
                          "%s: no process in it has a rank; start the job with mpirun or "
                          "srun, and merge with 'tranalyze trace.*.bin -o job.db'",
                          report->path);
    query_execute_named(database, ranks_sql, "prepare", error);
    int64_t ranks = query_value(database, "SELECT count(DISTINCT rank) FROM thread_ranks", error);
    int64_t all = query_value(database, "SELECT count(*) FROM spreads", error);
    if (report->format == TABLE_TEXT && !*error)
        print_verdict(database, ranks, error);
    g_autoptr(sqlite3_stmt) table = query_named(database, ranks_sql, "ranks", error);
    query_bind_integer(table, ":rows", rows ? rows : -1);
    if (!table_print(table, report->format, columns, error))
        return false;
    if (ranks == 1)
        report_note(report, "This is one rank; 'tranalyze trace.*.bin -o job.db' merges a job's.");
    if (rows && all > rows && report->format == TABLE_TEXT)
        report_note(report, "The %d most uneven of %s functions; -n 0 shows all.", rows,
                    text_count(all).text);
    return true;
}
