/* tranalyze pack: a compressed copy of a trace, which needs no binaries. */
#include "analyzer/cli/command.h"
#include "analyzer/export/output_file.h"
#include "analyzer/report/terminal.h"
#include "analyzer/store/database.h"
#include "analyzer/store/foreign.h"
#include "analyzer/symbols/name_packing.h"
#include "formats/binary/packer.h"
#include "formats/binary/reader.h"
#include "formats/text.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char *packed_path_for(const char *trace_path)
{
    g_autofree char *database_path = database_path_for(trace_path);
    *strrchr(database_path, '.') = '\0';
    return g_strconcat(database_path, ".trz", NULL);
}

/* Only an empty file or a packed trace may be replaced, and never the input. */
static bool check_target(const char *path, const struct trace_index *input, GError **error)
{
    struct stat status, own;
    if (strcmp(path, "-") == 0)
        return error_usage(error, "-o -: a packed trace needs a file");
    if (stat(path, &status) != 0 || (S_ISREG(status.st_mode) && status.st_size == 0))
        return true;
    if (fstat(input->file.descriptor, &own) == 0 && own.st_dev == status.st_dev &&
        own.st_ino == status.st_ino)
        return error_fail(error, "%s: this is the trace itself; choose another name with -o", path);
    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(Source) source G_GNUC_UNUSED = source_open(path, catalog, NULL);
    return catalog->packed_names->len > 0 ||
           error_fail(error,
                      "%s: this is not a packed trace, so it is left alone; choose another name "
                      "with -o",
                      path);
}

static void print_outcome(const struct source *source, const char *path, off_t size_bytes)
{
    const GPtrArray *anomalies = source->catalog->anomalies;
    for (guint i = 0; i < anomalies->len; i++) {
        const struct anomaly *anomaly = anomalies->pdata[i];
        if (anomaly->kind == ANOMALY_NO_SYMBOLS ||
            (anomaly->kind == ANOMALY_DAMAGED && !anomaly->thread))
            terminal_warn("%s: %s", source->path, anomaly->detail);
    }
    if (source->is_growing)
        terminal_warn("%s: a program is still writing it; this is what it holds so far",
                      source->path);
    terminal_say(STYLE_PLAIN, "%s: %s bytes, %.0f%% of %s.", path, text_count(size_bytes).text,
                 100.0 * (double)size_bytes / (double)source->total_bytes, source->path);
}

static bool pack(const char *trace_path, const char *path, const char *const *folders,
                 GError **error)
{
    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(Source) source = source_open(trace_path, catalog, error);
    if (!source)
        return false;
    const struct trace_index *index = reader_index(source);
    if (!index)
        return error_fail(error, "%s: only a recorded trace can be packed, and this is %s",
                          trace_path, source->format);
    /* The original is likely to be deleted next. */
    g_auto(OutputFile) file = {.must_last = true};
    if (!check_target(path, index, error) ||
        !output_file_begin(&file, path, S_IRUSR | S_IWUSR, error))
        return false;
    struct packer *packer = packer_start(index, file.descriptor, path);
    g_autoptr(GBytes) names = name_packing_run(source, folders, error);
    packer_finish(packer, names, error);
    off_t size_bytes = lseek(file.descriptor, 0, SEEK_END);
    close(file.descriptor);
    if (*error || !output_file_publish(&file, error))
        return false;
    print_outcome(source, path, size_bytes);
    return true;
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    g_autofree char *output = NULL;
    g_auto(GStrv) folders = NULL;
    const GOptionEntry entries[] = {
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output,
         "The packed trace to write (NAME.trz, beside the trace)", "FILE"},
        {"symbols", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &folders,
         "Take names and lines from binaries and debug files here too", "DIR"},
        {0},
    };
    g_autoptr(GOptionContext) options = command_options(command, entries);
    if (!command_parse(command, options, &argc, &argv, 0, 1, error))
        return ERROR_USAGE;
    const char *trace_path = argc > 1 ? argv[1] : REPORT_DEFAULT_TRACE;
    if (!output) {
        output = packed_path_for(trace_path);
        if (!foreign_check_output(output, error))
            return ERROR_FAILED;
    }
    return pack(trace_path, output, (const char *const *)folders, error) ? 0 : ERROR_FAILED;
}

const struct command pack_command = {
    .name = "pack",
    .arguments = "[FILE]",
    .summary = "Compress a trace, with its names and source lines inside",
    .example = "tranalyze pack trace.bin -o run.trz",
    .run = run,
};
