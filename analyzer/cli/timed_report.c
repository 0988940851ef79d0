/* Runs a report on corrected times, from its options to its footnotes. */
#include "analyzer/cli/timed_report.h"

#include "analyzer/report/totals.h"

static void print_footnotes(const struct report *report, GError **error)
{
    if (query_value(report->database, "SELECT EXISTS (SELECT 1 FROM call_tree)", error) == 0) {
        report_note(report, selection_is_empty(&report->selection)
                                ? "The trace has no calls."
                                : "No call passes these options.");
        return;
    }
    if (report->correction.is_on)
        report_note(report, "Sums are without the hooks' %.0f ns a call; --raw leaves that in.",
                    report->correction.call_ns);
    g_autofree char *remark = totals_waiting_remark(report->database, error);
    if (remark)
        report_note(report, "%s", remark);
}

int timed_report_run(const struct timed_report *timed, const struct command *command, int argc,
                     char **argv, GError **error)
{
    g_auto(Report) report = {.is_table = true, .reads_only_paths = timed->reads_only_paths};
    gboolean raw = FALSE;
    const GOptionEntry entries[] = {
        {"raw", 0, 0, G_OPTION_ARG_NONE, &raw, "Leave the hooks' cost in the times", NULL},
        {0},
    };
    g_autoptr(GOptionContext) options = command_options(command, timed->entries);
    g_option_context_add_main_entries(options, entries, NULL);
    report_add_options(&report, options);
    int least = timed->arguments;
    if (!command_parse(command, options, &argc, &argv, least, least + 1, error) ||
        (timed->check_options && !timed->check_options(timed->data, error)) ||
        !report_open(&report, argc > least + 1 ? argv[least + 1] : NULL, error) ||
        !report_narrow(&report, error))
        return 0;

    report_define_place(report.database, error);
    report.correction = correction_install(report.database, raw, error);
    if (!*error && timed->print(&report, argv + 1, timed->data, error) &&
        report.format == TABLE_TEXT)
        print_footnotes(&report, error);
    return 0;
}
