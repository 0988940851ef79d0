/* tranalyze modules: how is the time split among the program and its libraries? */
#include "analyzer/cli/timed_report.h"

#include "analyzer/report/totals.h"

static bool check_options(void *data, GError **error)
{
    return command_check_rows(*(int *)data, error);
}

static bool print(struct report *report, char **arguments G_GNUC_UNUSED, void *data, GError **error)
{
    return totals_print_modules(report, *(int *)data, error);
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    int functions = 5;
    const GOptionEntry entries[] = {
        {"rows", 'n', 0, G_OPTION_ARG_INT, &functions,
         "How many functions of each module (5; 0 is all)", "N"},
        {0},
    };
    struct timed_report timed = {entries, 0, check_options, print, .data = &functions};
    return timed_report_run(&timed, command, argc, argv, error);
}

const struct command modules_command = {
    .name = "modules",
    .arguments = "[FILE]",
    .summary = "Split the time among the program, its libraries and generated code",
    .example = "tranalyze modules -n 3",
    .run = run,
};
