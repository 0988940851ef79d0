/* tranalyze ranks: which rank of a job holds up the others? */
#include "analyzer/cli/timed_report.h"

#include "analyzer/report/ranks.h"

static bool check_options(void *data, GError **error)
{
    return command_check_rows(*(int *)data, error);
}

static bool print(struct report *report, char **arguments G_GNUC_UNUSED, void *data, GError **error)
{
    return ranks_print(report, *(int *)data, error);
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    int rows = 20;
    const GOptionEntry entries[] = {
        {"rows", 'n', 0, G_OPTION_ARG_INT, &rows, "How many functions (20; 0 is all)", "N"},
        {0},
    };
    struct timed_report timed = {entries, 0, check_options, print, .data = &rows};
    return timed_report_run(&timed, command, argc, argv, error);
}

const struct command ranks_command = {
    .name = "ranks",
    .arguments = "[FILE]",
    .summary = "Compare each function's time across a job's ranks, and name the rank that lags",
    .example = "tranalyze ranks job.db",
    .run = run,
};
