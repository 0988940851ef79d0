/* tranalyze tree: through which paths does the time go? */
#include "analyzer/cli/timed_report.h"

#include "analyzer/report/tree.h"

struct options {
    char *least;
    double least_percent;
    gboolean inverted;
};

static bool check_options(void *data, GError **error)
{
    struct options *options = data;
    if (!options->least)
        return true;
    char *end = NULL;
    options->least_percent = g_ascii_strtod(options->least, &end);
    return (end != options->least && (!*end || g_str_equal(g_strstrip(end), "%")) &&
            options->least_percent >= 0 && options->least_percent <= 100) ||
           error_usage(error, "--min '%s': give a percentage, such as 0.5%%", options->least);
}

static bool print(struct report *report, char **arguments G_GNUC_UNUSED, void *data, GError **error)
{
    const struct options *options = data;
    return tree_print(report, options->least_percent, options->inverted, error);
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    struct options options = {.least_percent = 1};
    const GOptionEntry entries[] = {
        {"min", 0, 0, G_OPTION_ARG_STRING, &options.least,
         "Hide branches with less of the time than this (1%)", "PERCENT"},
        {"inverted", 0, 0, G_OPTION_ARG_NONE, &options.inverted,
         "Start from where the time is spent, and branch to the callers", NULL},
        {0},
    };
    struct timed_report timed = {entries, 0,        check_options,
                                 print,   &options, .reads_only_paths = true};
    int status = timed_report_run(&timed, command, argc, argv, error);
    g_free(options.least);
    return status;
}

const struct command tree_command = {
    .name = "tree",
    .arguments = "[FILE]",
    .summary = "Show the paths through which the time goes",
    .example = "tranalyze tree --under parse --min 5%",
    .run = run,
};
