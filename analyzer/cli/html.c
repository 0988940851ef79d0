/* tranalyze html: one offline page. */
#include "analyzer/cli/command.h"

#include "analyzer/page/page.h"
#include "analyzer/report/terminal.h"
#include "analyzer/store/database.h"
#include "analyzer/store/foreign.h"

#include <string.h>

/* Named as the database is. */
static char *page_path_for(const char *input_path)
{
    g_autofree char *stem = database_path_for(input_path);
    *strrchr(stem, '.') = '\0';
    return g_strconcat(stem, ".html", NULL);
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Report) report = {0};
    g_autofree char *output = NULL;
    gboolean raw = FALSE;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "Write this file, or - for standard output (NAME.html beside the trace)", "FILE"},
        {"raw", 0, 0, G_OPTION_ARG_NONE, &raw, "Open with the hooks' cost left in the times", NULL},
        {0},
    };
    g_autoptr(GOptionContext) options = command_options(command, entries);
    report_add_options(&report, options);
    if (!command_parse(command, options, &argc, &argv, 0, 1, error) ||
        !report_open(&report, argc > 1 ? argv[1] : NULL, error) || !report_narrow(&report, error))
        return 0;
    g_autofree char *beside = output ? NULL : page_path_for(report.path);
    if (beside && !foreign_check_output(beside, error))
        return 0;
    if (page_write(output ? output : beside, &report, 0, 1, raw, error) && beside)
        terminal_say(STYLE_PLAIN, "Wrote %s; open it in a browser.", beside);
    return 0;
}

const struct command html_command = {
    .name = "html",
    .arguments = "[FILE]",
    .summary = "Write one offline page: flame graph, timeline, functions and address map",
    .example = "tranalyze html --from 1.5s --to 2s -o slow.html",
    .run = run,
};
