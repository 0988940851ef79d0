/* tranalyze filter: writes the file that LIBTRACE_FILTER names. */
#include "analyzer/cli/command.h"
#include "analyzer/control/filter_maker.h"
#include "analyzer/export/output_file.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static bool is_replaceable(const char *path)
{
    char start[TRACE_MAGIC_BYTES] = "";
    FILE *file = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "rbe") : NULL;
    if (!file)
        return !g_file_test(path, G_FILE_TEST_EXISTS);
    size_t bytes = fread(start, 1, sizeof start, file);
    (void)fclose(file);
    return memcmp(start, TRACE_FILTER_MAGIC, bytes) == 0;
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    g_autofree char *path = NULL;
    g_auto(FilterOptions) filter = {0};
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &path, "The filter file to write", "FILE"},
        {0},
    };
    g_autoptr(GOptionContext) options = command_options(command, entries);
    filter_options_add(&filter, options);
    if (!command_parse(command, options, &argc, &argv, 1, G_MAXINT, error))
        return 0;
    if (!path || !*path)
        return error_usage(error, "name the file to write with -o");
    if (filter_options_are_empty(&filter))
        return error_usage(error, "give at least one of --skip, --skip-from, --under and --depth");
    if (!is_replaceable(path))
        return error_fail(error, "%s: it is not a filter; name another file with -o", path);
    g_autoptr(GBytes) made = filter_make(&filter, argv + 1, error);
    g_auto(OutputFile) file = {0};
    if (made && output_file_begin(&file, path, DEFFILEMODE, error))
        output_file_fill(&file, g_bytes_get_data(made, NULL), g_bytes_get_size(made), error);
    return 0;
}

const struct command filter_command = {
    .name = "filter",
    .arguments = "BINARY...",
    .summary = "Write the file by which LIBTRACE_FILTER chooses a linked program's functions",
    .example = "tranalyze filter --skip 'vec_*' --under render -o app.filter ./app",
    .run = run,
};
