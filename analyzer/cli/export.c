/* tranalyze export: the trace in another tool's format. */
#include "analyzer/cli/command.h"

#include "analyzer/export/feed.h"

enum {
    DEFAULT_NODES = 30
};

static bool check_request(struct feed_request *request, const char *name, const char *names,
                          GError **error)
{
    if (!name)
        return error_usage(error, "export needs --format, which is one of %s", names);
    request->format = export_format_find(name);
    if (!request->format)
        return error_usage(error, "--format '%s': give one of %s", name, names);
    if (request->corrected && request->format->input == EXPORT_TIMELINE)
        return error_usage(error, "--corrected is for sums; %s shows calls when they happened",
                           request->format->name);
    if (request->output_path && !*request->output_path)
        return error_usage(error, "-o needs the name of a file");
    return request->most_nodes >= 0 ||
           error_usage(error, "--nodes %d: give a count, or 0 for all", request->most_nodes);
}

static int run(const struct command *command, int argc, char **argv, GError **error)
{
    struct feed_request request = {.most_nodes = DEFAULT_NODES};
    g_autofree char *name = NULL, *output_path = NULL, *names = export_format_names();
    const GOptionEntry entries[] = {
        {"format", 'f', 0, G_OPTION_ARG_STRING, &name, names, "NAME"},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &output_path,
         "Write this file, gzipped if it ends in .gz (standard output)", "FILE"},
        {"all", 0, 0, G_OPTION_ARG_NONE, &request.all,
         "Give a timeline every call, and not only the kept ones", NULL},
        {"corrected", 0, 0, G_OPTION_ARG_NONE, &request.corrected,
         "Take the hooks' cost out of sums", NULL},
        {"signatures", 0, 0, G_OPTION_ARG_NONE, &request.signatures,
         "Name functions with their parameters and template arguments", NULL},
        {"nodes", 0, 0, G_OPTION_ARG_INT, &request.most_nodes,
         "Draw so many functions in dot; 0 draws all (30)", "N"},
        {0},
    };
    g_auto(Report) report = {0};
    g_autoptr(GOptionContext) options = command_options(command, entries);
    report_add_options(&report, options);
    if (!command_parse(command, options, &argc, &argv, 0, 1, error))
        return 0;
    request.output_path = output_path;
    if (check_request(&request, name, names, error) &&
        report_open(&report, argc > 1 ? argv[1] : NULL, error))
        feed_export(&report, &request, error);
    return 0;
}

const struct command export_command = {
    .name = "export",
    .arguments = "--format NAME [FILE]",
    .summary = "Write the trace for another viewer: Perfetto, pprof, Graphviz and more",
    .example = "tranalyze export --format perfetto --all --from 1s --to 1.01s -o window.pftrace",
    .run = run,
};
