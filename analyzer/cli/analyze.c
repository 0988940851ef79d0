/* The main command: traces in, a database and a summary out. */
#include "analyzer/cli/command.h"

#include "analyzer/analysis/analysis.h"
#include "analyzer/merge/job.h"
#include "analyzer/report/summary.h"
#include "analyzer/store/foreign.h"

#include <string.h>
#include <sys/stat.h>

static bool is_same_file(const char *left_path, const char *right_path)
{
    struct stat left, right;
    return stat(left_path, &left) == 0 && stat(right_path, &right) == 0 &&
           left.st_dev == right.st_dev && left.st_ino == right.st_ino;
}

static bool check_settings(const struct analysis *analysis, GError **error)
{
    const struct caps *caps = &analysis->caps;
    if (caps->depth < 0 || caps->fanout < 0 || caps->calls < 0 || caps->nodes < 0)
        return error_usage(error, "a cap cannot be negative; 0 lifts it");
    for (const char *const *folder = analysis->symbol_folders; folder && *folder; folder++) {
        if (!g_file_test(*folder, G_FILE_TEST_IS_DIR))
            return error_fail(error, "%s: --symbols needs a folder, and this is none", *folder);
    }
    return true;
}

static bool summarize(const char *database_path, const char *typed_path, GError **error)
{
    g_autoptr(sqlite3) database = database_open(database_path, error);
    return database && summary_print(database, database_path, typed_path, error);
}

static bool analyze(const struct analysis *analysis, const char *output, GError **error)
{
    const char *trace = analysis->trace_path;
    if (database_is_sqlite(trace)) {
        if (output || analysis->selection || !test_globs_are_empty(analysis->test_globs))
            return error_usage(error, "%s: this is a database, and only a trace can be analyzed",
                               trace);
        return summarize(trace, trace, error);
    }
    g_autofree char *path = output ? g_strdup(output) : database_path_for(trace);
    if (is_same_file(trace, path))
        return error_fail(error, "%s: this is the trace itself; choose another name with -o", path);
    return (output || foreign_check_output(path, error)) &&
           analysis_to_file(analysis, path, error) &&
           summarize(path, output ? output : trace, error);
}

static bool merge(const struct analysis *analysis, const char *const *files, const char *output,
                  GError **error)
{
    g_autofree char *path = output ? g_strdup(output) : database_path_for(files[0]);
    for (const char *const *file = files; *file; file++) {
        if (is_same_file(*file, path))
            return error_fail(
                error, "%s: this is one of the files to merge; choose another name with -o", path);
    }
    return (output || foreign_check_output(path, error)) &&
           job_to_file(analysis, files, path, error) && summarize(path, path, error);
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    struct analysis analysis = {.caps = DEFAULT_CAPS};
    g_autofree char *output = NULL;
    g_auto(GStrv) folders = NULL;
    g_auto(Selection) selection = {0};
    g_auto(TestGlobs) test_globs = {0};
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "The database to write (NAME.db, beside the trace)", "DB"},
        {"symbols", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &folders,
         "Also look here for binaries, debug files and perf maps", "DIR"},
        {"max-depth", 0, 0, G_OPTION_ARG_INT64, &analysis.caps.depth,
         "Levels of paths and single calls to keep (200; 0 lifts a cap)", "N"},
        {"max-fanout", 0, 0, G_OPTION_ARG_INT64, &analysis.caps.fanout,
         "Children of one call to keep (1000)", "N"},
        {"max-calls", 0, 0, G_OPTION_ARG_INT64, &analysis.caps.calls,
         "Single calls to keep (200000)", "N"},
        {"max-nodes", 0, 0, G_OPTION_ARG_INT64, &analysis.caps.nodes,
         "Distinct paths to keep (1000000)", "N"},
        {0},
    };
    g_autoptr(GOptionContext) options = command_options(command, entries);
    test_globs_add_options(&test_globs, options);
    selection_add_options(&selection, options);
    if (!command_parse(command, options, &argc, &argv, 1, INT_MAX, error) ||
        !selection_parse(&selection, error))
        return 0;
    if (!strpbrk(argv[1], "./") && !g_file_test(argv[1], G_FILE_TEST_EXISTS))
        return (argc > 2 ? error_usage : error_fail)(
            error, "%s: no such file or command; 'tranalyze --help' lists the commands", argv[1]);

    analysis.trace_path = argv[1];
    analysis.test_globs = &test_globs;
    analysis.symbol_folders = (const char *const *)folders;
    analysis.selection = selection_is_empty(&selection) ? NULL : &selection;
    if (!check_settings(&analysis, error))
        return 0;
    if (argc > 2)
        merge(&analysis, (const char *const *)argv + 1, output, error);
    else
        analyze(&analysis, output, error);
    return 0;
}

const struct command analyze_command = {
    .arguments = "FILE... [-o DB]",
    .summary = "Rebuild the calls of traces, or merge databases, into one; print a summary",
    .example = "tranalyze trace.bin",
    .run = run,
};
