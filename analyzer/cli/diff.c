/* tranalyze diff: what changed between two runs, or two sets of them? */
#include "analyzer/cli/command.h"

#include "analyzer/diff/changes.h"
#include "analyzer/page/page.h"

#include <math.h>
#include <string.h>

#define PREVIOUS_TRACE REPORT_DEFAULT_TRACE ".old"

enum {
    STATUS_OVER_LIMIT = 3,
    TEXT_ROWS = 20,
    ROWS_UNSET = INT_MIN,
};

/* Stands in argv for --vs, whose place among the files the option parser would not keep. */
static char divider[] = "vs";

static bool parse_limit(const char *text, double *percent, GError **error)
{
    char *end = NULL;
    *percent = text ? g_ascii_strtod(text, &end) : INFINITY;
    if (!text)
        return true;
    const char *unit = end + strspn(end, " ");
    /* A bare 0.1 could mean a tenth or a thousandth. */
    bool has_unit = strcmp(unit, "%") == 0 || (!*unit && (*percent == 0 || *percent >= 1));
    return (end != text && has_unit && *percent >= 0 && isfinite(*percent)) ||
           error_usage(error, "--fail-over '%s': give a percentage, as in 10%%", text);
}

/* Fills `paths`, and returns how many of them are old; 0 on an error. */
static size_t gather_paths(int argc, char **argv, GPtrArray *paths, GError **error)
{
    size_t old_count = 0, dividers = 0;
    for (int i = 1; i < argc; i++) {
        dividers += argv[i] == divider;
        if (argv[i] == divider)
            old_count = paths->len;
        else
            g_ptr_array_add(paths, argv[i]);
    }
    if (dividers == 1 && old_count > 0 && old_count < paths->len)
        return old_count;
    if (dividers || paths->len > 2)
        return error_usage(error, "give OLD NEW, or the runs of each side as OLD... --vs NEW...");
    if (paths->len == 0 && !g_file_test(PREVIOUS_TRACE, G_FILE_TEST_EXISTS))
        return error_fail(error, PREVIOUS_TRACE ": there is no earlier run here; run the program "
                                                "twice, or give OLD NEW");
    if (paths->len == 0)
        g_ptr_array_add(paths, PREVIOUS_TRACE);
    if (paths->len == 1)
        g_ptr_array_add(paths, REPORT_DEFAULT_TRACE);
    return 1;
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Report) report = {.is_table = true};
    struct changes_options changes = {.rows = ROWS_UNSET};
    g_autofree char *by = NULL;
    g_autofree char *limit = NULL;
    g_autofree char *page_path = NULL;
    gboolean raw = FALSE, has_odd_divider = FALSE;
    const GOptionEntry entries[] = {
        {"vs", 0, 0, G_OPTION_ARG_NONE, &has_odd_divider,
         "Divides old runs from new; several a side measure the noise", NULL},
        {"by", 0, 0, G_OPTION_ARG_STRING, &by, "Judge by calls (the default), self or total",
         "KEY"},
        {"fail-over", 0, 0, G_OPTION_ARG_STRING, &limit,
         "Exit with 3 if a function or the whole run grew by more, such as 10%", "PERCENT"},
        {"rows", 'n', 0, G_OPTION_ARG_INT, &changes.rows,
         "How many functions (20, but all in CSV and JSON; 0 is all)", "N"},
        {"html", 0, 0, G_OPTION_ARG_FILENAME, &page_path,
         "Also write a differential flame graph, as one offline page", "FILE"},
        {"raw", 0, 0, G_OPTION_ARG_NONE, &raw, "Leave the hooks' cost in the times", NULL},
        {0},
    };
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        argv[i] = strcmp(argv[i], "--vs") == 0 ? divider : argv[i];
    g_autoptr(GOptionContext) options = command_options(command, entries);
    report_add_options(&report, options);
    if (!command_parse(command, options, &argc, &argv, 0, INT_MAX, error) ||
        !report_check_options(&report, error) || !parse_limit(limit, &changes.limit_percent, error))
        return 0;
    if (has_odd_divider)
        return error_usage(error, "--vs takes no value; write OLD... --vs NEW...");
    if (changes.rows == ROWS_UNSET)
        changes.rows = report.format == TABLE_TEXT ? TEXT_ROWS : 0;
    changes.by = command_choice("--by", by, measure_names, MEASURES, error);
    if (*error || !command_check_rows(changes.rows, error))
        return 0;

    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    size_t old_count = gather_paths(argc, argv, paths, error);
    g_auto(Comparison) comparison = {0};
    bool is_over = false;
    if (old_count && comparison_open(&comparison, &report, (char **)paths->pdata, old_count,
                                     paths->len, raw, error))
        changes_print(&comparison, &report, &changes, &is_over, error);
    if (page_path && !*error)
        page_write(page_path, comparison.runs, comparison.old_count, comparison.count, raw, error);
    return is_over ? STATUS_OVER_LIMIT : 0;
}

const struct command diff_command = {
    .name = "diff",
    .arguments = "[OLD NEW | OLD... --vs NEW...]",
    .summary = "Show what changed between runs, by default the last two",
    .example = "tranalyze diff old-*.bin --vs new-*.bin --by self --fail-over 10%",
    .run = run,
};
