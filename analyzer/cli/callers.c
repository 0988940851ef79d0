/* tranalyze callers: who calls a function, and from which lines? */
#include "analyzer/cli/timed_report.h"

#include "analyzer/report/neighbours.h"

static bool print(struct report *report, char **arguments, void *data G_GNUC_UNUSED, GError **error)
{
    return neighbours_print(report, arguments[0], NEIGHBOURS_CALLERS, error);
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    struct timed_report timed = {.arguments = 1, .print = print};
    return timed_report_run(&timed, command, argc, argv, error);
}

const struct command callers_command = {
    .name = "callers",
    .arguments = "F [FILE]",
    .summary = "List who calls a function, line by line",
    .example = "tranalyze callers parse",
    .run = run,
};
