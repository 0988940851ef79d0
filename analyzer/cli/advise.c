/* tranalyze advise: which functions distort the run by being traced? */
#include "analyzer/cli/command.h"

#include "analyzer/advise/gcc_flags.h"
#include "analyzer/advise/skip_list.h"
#include "analyzer/report/terminal.h"

#include <stdio.h>

static void tell_prediction(const struct advice *advice)
{
    g_autofree char *prediction = advice_prediction(advice);
    g_auto(GStrv) lines = g_strsplit(prediction, "\n", -1);
    for (char **line = lines; *line; line++)
        terminal_warn("%s", *line);
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Report) report = {.is_table = true, .is_for_programs = true};
    g_auto(Advice) advice = {0};
    gboolean wants_flags = FALSE;
    const GOptionEntry entries[] = {
        {"flags", 0, 0, G_OPTION_ARG_NONE, &wants_flags,
         "Print gcc's flags that leave them out, in place of a file for --skip-from", NULL},
        {0},
    };
    g_autoptr(GOptionContext) options = command_options(command, entries);
    report_add_options(&report, options);
    if (!command_parse(command, options, &argc, &argv, 0, 1, error) ||
        !report_open(&report, argc > 1 ? argv[1] : NULL, error) ||
        !advice_make(&advice, &report, error))
        return 0;

    g_autofree char *flags = NULL;
    if (!wants_flags)
        skip_list_choose(&advice);
    else if (!(flags = gcc_flags_choose(&advice, &report, error)))
        return 0;

    if (report.format != TABLE_TEXT)
        advice_print_rows(&advice, &report, error);
    else if (!flags)
        skip_list_print(&advice);
    else if (*flags)
        puts(flags);
    if (flags || report.format != TABLE_TEXT)
        tell_prediction(&advice);
    if (flags && *flags)
        terminal_warn("clang has no such flags; there, use -finstrument-functions-after-inlining "
                      "or __attribute__((no_instrument_function))");
    return 0;
}

const struct command advise_command = {
    .name = "advise",
    .arguments = "[FILE]",
    .summary = "List the tiny hot functions that distort the run, and how to leave them out",
    .example = "gcc -g -O2 -finstrument-functions $(tranalyze advise --flags) -c app.c",
    .run = run,
};
