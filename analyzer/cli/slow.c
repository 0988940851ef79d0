/* tranalyze slow: a function's longest calls, and what made them long. */
#include "analyzer/calls/call_report.h"
#include "analyzer/calls/slow_report.h"
#include "analyzer/cli/command.h"
#include "analyzer/select/pattern.h"

static bool print_slowest(const struct report *report, const struct trace_input *input,
                          const char *pattern, int count, GError **error)
{
    g_autoptr(GPtrArray) functions = pattern_find_one(pattern, input->catalog, error);
    g_autoptr(GArray) calls =
        functions ? slowest_find(input, functions, (size_t)count, error) : NULL;
    if (!calls)
        return false;
    if (calls->len == 0)
        report_note(report, "No call of %s %s.", pattern,
                    input->is_kept_calls ? "is among those kept" : "passes these options");
    return slow_report_print(input, calls, report->format, error);
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    int count = 3;
    const GOptionEntry entries[] = {
        {"number", 'n', 0, G_OPTION_ARG_INT, &count, "Show so many calls (3)", "N"},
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
    return input && print_slowest(&report, input, argv[1], count, error) ? 0 : ERROR_FAILED;
}

const struct command slow_command = {
    .name = "slow",
    .arguments = "FUNCTION [FILE]",
    .summary = "Show a function's longest calls, and what they did that the median call did not",
    .example = "tranalyze slow handle_request -n 5",
    .run = run,
};
