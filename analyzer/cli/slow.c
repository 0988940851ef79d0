/* tranalyze slow: a function's longest calls, and what made them long. */
#include "analyzer/calls/call_report.h"
#include "analyzer/calls/slow_report.h"
#include "analyzer/cli/command.h"
#include "analyzer/report/totals.h"
#include "analyzer/select/pattern.h"

static void suggest_waits(const struct report *report, GError **error)
{
    g_autofree char *waiting = totals_waiting_remark(report->database, error);
    if (waiting &&
        query_value(report->database, "SELECT count(*) FROM thread_state_totals", error) == 0)
        report_note(report, "Some threads mostly waited. To see for what, and for whom, record "
                            "with --libcalls --off-cpu.");
}

static bool print_slowest(const struct report *report, const struct trace_input *input,
                          const char *pattern, int count, GError **error)
{
    g_autoptr(GPtrArray) functions = pattern_find_one(pattern, input->catalog, error);
    g_autoptr(GArray) calls =
        functions ? slowest_find(input, &report->correction, functions, (size_t)count, error)
                  : NULL;
    if (!calls)
        return false;
    if (calls->len == 0)
        report_note(report, "No call of %s %s.", pattern,
                    input->is_kept_calls ? "is among those kept" : "passes these options");
    if (!slow_report_print(input, &report->correction, calls, report->format, error))
        return false;
    if (calls->len > 0 && report->format == TABLE_TEXT && report->correction.is_on)
        report_note(report, "Times are without the hooks' %.0f ns a call; --raw leaves that in.",
                    report->correction.call_ns);
    if (report->format == TABLE_TEXT)
        suggest_waits(report, error);
    return !*error;
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    int count = 3;
    gboolean raw = FALSE;
    const GOptionEntry entries[] = {
        {"number", 'n', 0, G_OPTION_ARG_INT, &count, "Show so many calls (3)", "N"},
        {"raw", 0, 0, G_OPTION_ARG_NONE, &raw, "Leave the hooks' cost in the times", NULL},
        {0},
    };
    g_auto(Report) report = {.is_table = true};
    g_autoptr(GOptionContext) options = command_options(command, entries);
    report_add_options(&report, options);
    if (!command_parse(command, options, &argc, &argv, 1, 2, error))
        return ERROR_USAGE;
    if (count < 1) {
        error_usage(error, "-n %d: give a number of calls, from 1 on", count);
        return ERROR_USAGE;
    }
    g_autoptr(TraceInput) input = call_report_open(&report, argc > 2 ? argv[2] : NULL, error);
    if (!input)
        return ERROR_FAILED;
    /* A kept call does not tell how many calls were made within it. */
    report.correction = correction_install(report.database, raw || input->is_kept_calls, error);
    return !*error && print_slowest(&report, input, argv[1], count, error) ? 0 : ERROR_FAILED;
}

const struct command slow_command = {
    .name = "slow",
    .arguments = "F [FILE]",
    .summary = "Show a function's longest calls, and what they did that the median call did not",
    .example = "tranalyze slow handle_request -n 5",
    .run = run,
};
