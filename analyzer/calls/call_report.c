/* The input of replay and slow, and the words in which both name things. */
#include "analyzer/calls/call_report.h"

#include "formats/put.h"

#include <inttypes.h>

struct trace_input *call_report_open(struct report *report, const char *path, GError **error)
{
    if (!report_open(report, path, error) || !report_catalog(report, error))
        return NULL;
    if (!report->trace_path)
        report_note(report, "The trace is gone, so this is from kept_calls: the calls that the "
                            "caps left out are missing, and their time is their callers' own. "
                            "Times include the hooks.");
    return trace_input_open(report->database, report->catalog, report->trace_path,
                            &report->selection, error);
}

void call_report_put(struct table_stream *stream, const struct trace_input *input,
                     const struct call *call)
{
    const char *label = call_mark_label(call);
    table_put_integer(stream, label ? UNKNOWN : call->id);
    table_put_integer(stream, call->thread_id);
    table_put_integer(stream, label ? UNKNOWN : call->parent_id);
    table_put_integer(stream, label ? UNKNOWN : call->function_id);
    table_put_text(stream, label ? label : trace_input_function(input, call->function_id)->name);
    table_put_integer(stream, call->depth);
    table_put_integer(stream, call->start_ns);
    table_put_integer(stream, label ? UNKNOWN : call->duration_ns);
    table_put_integer(stream, label ? UNKNOWN : call->gap_ns);
    table_put_integer(stream, label ? UNKNOWN : call->self_ns);
    table_put_text(stream,
                   label || call->ended == UNKNOWN ? NULL : ended_name((enum ended)call->ended));
}

char *call_report_thread(const struct catalog *catalog, int64_t id)
{
    const struct thread *thread = catalog_thread(catalog, (uint32_t)id);
    const struct process *process = catalog_process(catalog, thread->process);
    GString *text = g_string_new(thread->is_fiber ? "fiber" : "thread");
    if (thread->tid != UNKNOWN && !thread->is_fiber)
        g_string_append_printf(text, thread->name ? " %" PRId64 " (" : " %" PRId64, thread->tid);
    else if (!thread->name)
        g_string_append_printf(text, " #%" PRId64, id);
    if (thread->name)
        g_string_append_printf(text, g_str_has_suffix(text->str, "(") ? "%s)" : " %s",
                               thread->name);
    if (catalog->processes->len > 2 && process->pid != UNKNOWN)
        g_string_append_printf(text, " of process %" PRId64, process->pid);
    if (catalog->processes->len > 2 && process->rank != UNKNOWN)
        g_string_append_printf(text, " of rank %" PRId64, process->rank);
    return g_string_free(text, FALSE);
}

char *call_report_moment_at(char *at, const struct catalog *catalog, int64_t thread_id,
                            int64_t at_ns)
{
    enum {
        NS_PER_US = 1000,
        NS_PER_MS = 1000000
    };
    const struct thread *thread = catalog_thread(catalog, (uint32_t)thread_id);
    /* The first process is asked too, so that an early child does not get a unit of its own. */
    int64_t end_ns =
        MAX(catalog_process(catalog, thread->process)->end_ns, catalog_process(catalog, 1)->end_ns);
    if (end_ns < NS_PER_MS)
        return put_at(put_digits_at(at, (uint64_t)at_ns), "ns");
    return put_at(put_thousandths_at(at, (uint64_t)at_ns / NS_PER_US), "ms");
}

struct number_text call_report_moment(const struct catalog *catalog, int64_t thread_id,
                                      int64_t at_ns)
{
    struct number_text moment;
    G_STATIC_ASSERT(sizeof moment.text >= PUT_NUMBER_BYTES);
    *call_report_moment_at(moment.text, catalog, thread_id, at_ns) = '\0';
    return moment;
}
