/* tranalyze threads: what did each thread do? */
#include "analyzer/cli/timed_report.h"

#include "analyzer/report/totals.h"

static bool print(struct report *report, char **arguments G_GNUC_UNUSED, void *data G_GNUC_UNUSED,
                  GError **error)
{
    return totals_print_threads(report, error);
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    return timed_report_run(&(struct timed_report){.print = print}, command, argc, argv, error);
}

const struct command threads_command = {
    .name = "threads",
    .arguments = "[FILE]",
    .summary = "List the threads and fibers, with their totals",
    .example = "tranalyze threads --threads 'pool-*'",
    .run = run,
};
