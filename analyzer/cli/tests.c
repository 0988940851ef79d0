/* tranalyze tests: what does each test run, and which tests does a change touch? */
#include "analyzer/cli/command.h"

#include "analyzer/reach/filters.h"
#include "analyzer/reach/reports.h"
#include "analyzer/report/terminal.h"
#include "analyzer/store/meta.h"
#include "analyzer/suites/globs.h"
#include "formats/diff.h"
#include "formats/text.h"

struct question {
    char *show, *reaching, *changed, *format;
    gboolean unreached;
    enum filter_format filter_format;
};

static bool check_question(struct question *question, const struct report *report, GError **error)
{
    static const char *const formats[] = {"names", "gtest", "ctest"};
    if (!!question->show + !!question->reaching + !!question->changed + !!question->unreached > 1)
        return error_usage(error,
                           "--show, --reaching, --unreached and --changed exclude each other");
    if (!question->format)
        return true;
    if (!question->changed || report->csv || report->json)
        return error_usage(error, "--format goes with --changed, and not with --csv or --json");
    question->filter_format =
        command_choice("--format", question->format, formats, G_N_ELEMENTS(formats), error);
    return !*error;
}

static bool print_changed(const struct report *report, const struct question *question,
                          GError **error)
{
    sqlite3 *database = report->database;
    if (question->filter_format == FILTER_GTEST &&
        query_value(database, "SELECT count(gtest_filter) FROM tests", error) == 0)
        return error_usage(error, "%s: none of its tests is GoogleTest's; use --format names",
                           report->path);
    g_autoptr(GPtrArray) files = *error ? NULL : diff_read(question->changed, error);
    if (!files)
        return false;
    struct choice choice = changes_choose(database, files, error);
    int64_t chosen = query_value(database, "SELECT count(*) FROM chosen", error);
    int64_t all = query_value(database, "SELECT count(*) FROM tests", error);
    if (*error)
        return false;
    terminal_warn("%s%s of %s tests chosen",
                  files->len ? "" : "the diff is empty: ", text_count(chosen).text,
                  text_count(all).text);
    return report->format == TABLE_TEXT
               ? filters_print(database, choice, question->filter_format, error)
               : test_reports_list(report, true, error);
}

static bool answer(struct report *report, const struct question *question, GError **error)
{
    if (meta_number(report->database, "tick_ns", error) > 0)
        report_note(report, "With that clock, a thread, a child or a cmocka group may be laid to "
                            "the wrong test. Trace tests with the precise one.");
    if (question->show)
        return test_reports_show(report, question->show, error);
    if (question->reaching)
        return test_reports_reaching(report, question->reaching, error);
    if (question->unreached)
        return test_reports_unreached(report, error);
    if (question->changed)
        return print_changed(report, question, error);
    return test_reports_list(report, false, error);
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Report) report = {.is_table = true, .reads_tests = true};
    g_auto(TestGlobs) globs = {0};
    struct question question = {0};
    const GOptionEntry entries[] = {
        {"show", 0, 0, G_OPTION_ARG_FILENAME, &question.show, "Print this test's tree", "NAME"},
        {"reaching", 0, 0, G_OPTION_ARG_FILENAME, &question.reaching,
         "List the tests that reach a function, each with a path", "F"},
        {"unreached", 0, 0, G_OPTION_ARG_NONE, &question.unreached,
         "List the instrumented functions that no test ran", NULL},
        {"changed", 0, 0, G_OPTION_ARG_FILENAME, &question.changed,
         "Print the tests that a diff from the traced build may affect; - is standard input",
         "DIFF"},
        {"format", 0, 0, G_OPTION_ARG_STRING, &question.format,
         "Print those for --gtest_filter, for ctest -R, or one a line (names)",
         "gtest|ctest|names"},
        {0},
    };
    g_autoptr(GOptionContext) options = command_options(command, entries);
    test_globs_add_options(&globs, options);
    report_add_options(&report, options);
    if (command_parse(command, options, &argc, &argv, 0, 1, error) &&
        check_question(&question, &report, error)) {
        /* Standard output is for the runner, so remarks must not go there. */
        report.is_table = !question.changed;
        report.test_globs = test_globs_are_empty(&globs) ? NULL : &globs;
        if (report_open(&report, argc > 1 ? argv[1] : NULL, error) &&
            report_narrow(&report, error) && test_reports_prepare(&report, error))
            answer(&report, &question, error);
    }
    g_free(question.show);
    g_free(question.reaching);
    g_free(question.changed);
    g_free(question.format);
    return 0;
}

const struct command tests_command = {
    .name = "tests",
    .arguments = "[FILE]",
    .summary = "List tests, what each ran, and which a change touches",
    .example = "git diff | tranalyze tests --changed - --format gtest",
    .run = run,
};
