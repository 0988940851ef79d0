/* tranalyze dump: prints a trace as text. */
#include "analyzer/calls/dump.h"
#include "analyzer/calls/call_report.h"
#include "analyzer/cli/command.h"
#include "analyzer/store/database.h"

/* The whole of a trace needs no database, and none is built for it. */
static bool dump_whole(const char *path, GError **error)
{
    g_autoptr(Catalog) catalog = catalog_new();
    g_autoptr(Source) source = source_open(path, catalog, error);
    g_autoptr(Symbols) symbols = symbols_new(catalog, NULL);
    return source && dump_source(source, symbols, NULL, stdout, error);
}

static bool dump_part(struct report *report, const char *path, GError **error)
{
    g_autoptr(TraceInput) input = call_report_open(report, path, error);
    return input && dump_source(input->source, input->symbols, input->narrowing, stdout, error);
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    g_auto(Report) report = {0};
    g_autoptr(GOptionContext) options = command_options(command, NULL);
    report_add_options(&report, options);
    if (!command_parse(command, options, &argc, &argv, 0, 1, error))
        return ERROR_USAGE;
    const char *path = argc > 1 ? argv[1] : REPORT_DEFAULT_TRACE;
    bool is_whole = selection_is_empty(&report.selection) && !database_is_sqlite(path);
    return (is_whole ? dump_whole(path, error) : dump_part(&report, path, error)) ? 0
                                                                                  : ERROR_FAILED;
}

const struct command dump_command = {
    .name = "dump",
    .arguments = "[FILE]",
    .summary = "Print a trace as text, which reads back to the same trees",
    .example = "tranalyze dump trace.bin > trace.txt",
    .run = run,
};
