/* tranalyze top: where does the time go? */
#include "analyzer/cli/timed_report.h"

#include "analyzer/report/top.h"

static bool check_options(void *data, GError **error)
{
    static const char *const keys[] = {"self", "total", "cpu", "calls", "p99", "max", NULL};
    struct top_options *options = data;
    if (options->rows < 0)
        return error_usage(error, "-n cannot be negative; 0 shows all");
    const char *typed = options->sort ? options->sort : keys[0];
    for (const char *const *key = keys; *key; key++) {
        if (g_ascii_strcasecmp(typed, *key) == 0) {
            g_free((char *)options->sort);
            options->sort = g_strdup(*key);
            return true;
        }
    }
    return error_usage(error, "--sort '%s': choose self, total, cpu, calls, p99 or max", typed);
}

static bool print(struct report *report, char **arguments G_GNUC_UNUSED, void *data, GError **error)
{
    return top_print(report, data, error);
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    struct top_options options = {.rows = 20};
    const GOptionEntry entries[] = {
        {"sort", 0, 0, G_OPTION_ARG_STRING, (void *)&options.sort,
         "Rank by self (the default), total, cpu (after record --off-cpu), calls, p99 or max",
         "KEY"},
        {"rows", 'n', 0, G_OPTION_ARG_INT, &options.rows, "How many functions (20; 0 is all)", "N"},
        {"split", 0, 0, G_OPTION_ARG_NONE, &options.split,
         "A row for each overload and template instance", NULL},
        {0},
    };
    struct timed_report timed = {entries, 0, check_options, print, .data = &options};
    int status = timed_report_run(&timed, command, argc, argv, error);
    g_free((char *)options.sort);
    return status;
}

const struct command top_command = {
    .name = "top",
    .arguments = "[FILE]",
    .summary = "Rank functions by their time or their calls",
    .example = "tranalyze top --sort total -n 10",
    .run = run,
};
