/* Gives an exporter its input, its output and its notes. */
#include "analyzer/export/feed.h"

#include "analyzer/export/export.sql.h"
#include "analyzer/export/output_file.h"
#include "analyzer/export/sums.h"
#include "analyzer/export/timeline.h"
#include "analyzer/report/caveats.h"
#include "formats/text.h"

#include <unistd.h>

static void describe(struct report *report, struct export *export)
{
    GError **error = &export->error;
    g_autoptr(sqlite3_stmt) row = query_named(report->database, export_sql, "overview", error);
    query_bind_integer(row, ":from_ns", report->selection.from_ns);
    query_bind_integer(row, ":to_ns", report->selection.to_ns);
    if (!query_next(row, error))
        return;
    g_autofree char *name = g_path_get_basename(report->path);
    const char *command = query_text(row, 0);
    export->title = catalog_text(report->catalog, command && *command ? command : name);
    export->start_realtime_ns = MAX(0, query_integer(row, 1));
    export->duration_ns = MAX(0, query_integer(row, 2));

    g_autofree char *narrowing = selection_options(&report->selection);
    if (narrowing)
        export_note(export, "Narrowed by %s.", narrowing);
    g_auto(GStrv) caveats = caveats_list(report->database, CAVEATS_ALL, error);
    for (char **caveat = caveats; *caveat; caveat++)
        export_note(export, "%s", *caveat);
}

static void note_times(const struct report *report, const struct feed_request *request,
                       struct export *export)
{
    const struct correction *correction = &report->correction;
    if (correction->is_on)
        export_note(export, "Times are without the hooks' estimated %.0f ns a call.",
                    correction->call_ns);
    else if (correction->call_ns > 0)
        export_note(
            export, "Times are as measured, with the hooks' %.0f ns a call%s.", correction->call_ns,
            request->format->input == EXPORT_TIMELINE ? "" : "; --corrected takes that out");
    else if (request->corrected)
        export_note(export, "Times are as measured: the trace does not tell the hooks' cost.");
}

static void note_probes(sqlite3 *database, struct export *export)
{
    g_autoptr(sqlite3_stmt) row = query_named(database, export_sql, "kept probes", &export->error);
    if (query_next(row, &export->error))
        export_note(export, "Of %s intervals of probes, only the longest %s were kept.",
                    text_count(query_integer(row, 1)).text, text_count(query_integer(row, 0)).text);
}

/* Gives how many of the notes the user knows already. */
static guint write_all(struct report *report, const struct feed_request *request,
                       struct export *export)
{
    GError **error = &export->error;
    const struct export_format *format = request->format;
    bool is_timeline = format->input == EXPORT_TIMELINE;
    bool has_all_calls = is_timeline && request->all;
    if (has_all_calls && !report->trace_path)
        return error_fail(error, "%s: --all needs its trace, which is gone", report->path);
    g_autoptr(GArray) marks = is_timeline ? timeline_load_marks(report, error) : NULL;
    if (!*error && !has_all_calls && report->is_narrower && report_narrow(report, error))
        g_clear_pointer(&report->catalog, catalog_free); /* a growing trace may have added to it */
    export->catalog = *error ? NULL : report_catalog(report, error);
    report->correction = correction_install(report->database, !request->corrected, error);
    describe(report, export);
    guint known = export->notes->len;
    note_times(report, request, export);
    if (is_timeline)
        note_probes(report->database, export);
    if (!*error && format->input == EXPORT_PATHS)
        sums_load_paths(report, export);
    if (!*error && format->input == EXPORT_GRAPH)
        sums_load_graph(report, export);
    if (*error)
        return known;

    if (format->start)
        format->start(export);
    if (is_timeline)
        timeline_play(report, has_all_calls, marks, format, export);
    format->finish(export);
    export_flush(export);
    return known;
}

bool feed_export(struct report *report, const struct feed_request *request, GError **error)
{
    const struct export_format *format = request->format;
    g_auto(OutputFile) file = {0};
    if (!output_file_open(&file, request->output_path, report, 1, error))
        return false;
    bool is_gzipped = format->is_gzipped || g_str_has_suffix(file.name, ".gz");
    if ((format->is_binary || is_gzipped) && isatty(file.descriptor)) {
        close(file.descriptor);
        return error_usage(error, "%s is binary, and %s is a terminal; give -o FILE", format->name,
                           file.name);
    }

    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) out = g_string_sized_new(2 * EXPORT_BUFFER_BYTES);
    g_autofree void *state = g_malloc0(format->state_bytes);
    struct export export = {
        .notes = notes,
        .uses_signatures = request->signatures,
        .most_nodes = request->most_nodes,
        .out = out,
        .file = gzdopen(file.descriptor, is_gzipped ? "wb1" : "wbT"), /* T writes as it is */
        .file_name = file.name,
        .state = state,
    };
    guint known = write_all(report, request, &export);
    if (gzclose(export.file) != Z_OK && !export.error)
        error_system(&export.error, file.name, "write");
    g_clear_pointer(&export.paths, g_array_unref);
    g_clear_pointer(&export.nodes, g_array_unref);
    g_clear_pointer(&export.arcs, g_array_unref);
    *error = export.error;
    if (*error || !output_file_publish(&file, error))
        return false;
    for (guint i = known; i < notes->len; i++)
        report_note(report, "%s", (char *)notes->pdata[i]);
    return true;
}
