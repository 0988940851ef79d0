/* tranalyze callees: what does a function call, and from which lines? */
#include "analyzer/cli/timed_report.h"

#include "analyzer/report/neighbours.h"

static bool print(struct report *report, char **arguments, void *data G_GNUC_UNUSED, GError **error)
{
    return neighbours_print(report, arguments[0], NEIGHBOURS_CALLEES, error);
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    struct timed_report timed = {.arguments = 1, .print = print};
    return timed_report_run(&timed, command, argc, argv, error);
}

const struct command callees_command = {
    .name = "callees",
    .arguments = "F [FILE]",
    .summary = "List what a function calls, line by line",
    .example = "tranalyze callees parse",
    .run = run,
};
