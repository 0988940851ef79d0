/* tranalyze top: where does the time go? */
#include "analyzer/cli/timed_report.h"

#include "analyzer/report/top.h"

struct options {
    char *sort;
    struct top_options top;
};

static bool check_options(void *data, GError **error)
{
    static const char *const keys[] = {"self", "total", "cpu", "calls", "p99", "max"};
    struct options *options = data;
    options->top.sort =
        keys[command_choice("--sort", options->sort, keys, G_N_ELEMENTS(keys), error)];
    return !*error && command_check_rows(options->top.rows, error);
}

static bool print(struct report *report, char **arguments G_GNUC_UNUSED, void *data, GError **error)
{
    return top_print(report, &((struct options *)data)->top, error);
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    struct options options = {.top.rows = 20};
    const GOptionEntry entries[] = {
        {"sort", 0, 0, G_OPTION_ARG_STRING, &options.sort,
         "Rank by self (the default), total, cpu (after record --off-cpu), calls, p99 or max",
         "KEY"},
        {"rows", 'n', 0, G_OPTION_ARG_INT, &options.top.rows, "How many functions (20; 0 is all)",
         "N"},
        {"split", 0, 0, G_OPTION_ARG_NONE, &options.top.split,
         "A row for each overload and template instance", NULL},
        {0},
    };
    struct timed_report timed = {entries, 0, check_options, print, .data = &options};
    int status = timed_report_run(&timed, command, argc, argv, error);
    g_free(options.sort);
    return status;
}

const struct command top_command = {
    .name = "top",
    .arguments = "[FILE]",
    .summary = "Rank functions by their time or their calls",
    .example = "tranalyze top --sort total -n 10",
    .run = run,
};
