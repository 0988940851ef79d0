/* tranalyze probes: the totals and counters of each probe. */
#include "analyzer/cli/command.h"
#include "analyzer/probes/probes.sql.h"
#include "analyzer/report/report.h"
#include "formats/text.h"

enum {
    MOST_REMARKS = 10
};

static void print_remarks(const struct report *report, GError **error)
{
    g_autoptr(sqlite3_stmt) remarks = query_named(report->database, probes_sql, "remarks", error);
    for (int shown = 0; query_next(remarks, error); shown++) {
        if (shown == MOST_REMARKS) {
            report_note(report, "The table anomalies has more.");
            return;
        }
        int64_t count = query_integer(remarks, 0);
        if (count > 1 && g_str_has_prefix(query_text(remarks, 1), "the probe"))
            report_note(report, "Note: %s (%s times).", query_text(remarks, 1),
                        text_count(count).text);
        else
            report_note(report, "Note: %s.", query_text(remarks, 1));
    }
}

static void print(const struct report *report, bool by_thread, GError **error)
{
    static const struct table_column columns[] = {
        {"total_ns", "total", .kind = COLUMN_TIME},
        {"count", "count", .kind = COLUMN_COUNT},
        {"mean_ns", "mean", COLUMN_TIME, .is_spare = true},
        {"min_ns", "min", COLUMN_TIME, .is_optional = true},
        {"max_ns", "max", COLUMN_TIME, .is_spare = true},
        {"shown_threads", "threads", COLUMN_COUNT, .is_optional = true},
        {"shown_tid", "tid", .kind = COLUMN_EXACT},
        {"shown_name", "probe, then its counters", .kind = COLUMN_TEXT},
        {0},
    };
    g_autoptr(sqlite3_stmt) probes = query_named(report->database, probes_sql, "probes", error);
    query_bind_integer(probes, ":by_thread", by_thread);
    bool has_any = query_next(probes, error);
    sqlite3_reset(probes);
    if (has_any || report->format != TABLE_TEXT)
        table_print(probes, report->format, columns, error);
    if (!has_any && !*error)
        report_note(report, "No probe was recorded here. Put TRACE_SCOPE(\"name\") from "
                            "<tranalyze/trace.h> into a block, and record again.");
    print_remarks(report, error);
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    gboolean by_thread = FALSE;
    const GOptionEntry entries[] = {
        {"by-thread", 0, 0, G_OPTION_ARG_NONE, &by_thread, "A row for each thread's probe", NULL},
        {0},
    };
    g_auto(Report) report = {.is_table = true};
    g_autoptr(GOptionContext) options = command_options(command, entries);
    report_add_options(&report, options);
    if (!command_parse(command, options, &argc, &argv, 0, 1, error) ||
        !report_open(&report, argc > 1 ? argv[1] : NULL, error))
        return 0;
    if (report.is_narrower && !report.trace_path)
        error_fail(error, "%s: narrowing probes takes the trace, which is gone or has changed",
                   report.path);
    else if (report_narrow(&report, error))
        print(&report, by_thread, error);
    return 0;
}

const struct command probes_command = {
    .name = "probes",
    .arguments = "[FILE]",
    .summary = "List the probes, with their times and counters",
    .example = "tranalyze probes --by-thread",
    .run = run,
};
