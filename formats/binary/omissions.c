/* Notes the anomalies that follow from the header's control. */
#include "formats/binary/omissions.h"

#include "formats/binary/ring.h"
#include "formats/source.h"
#include "formats/text.h"

G_GNUC_PRINTF(4, 5)
static void note(struct catalog *catalog, enum anomaly_kind kind, uint64_t count,
                 const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    catalog_note(catalog, kind, 0, (int64_t)MIN(count, INT32_MAX), UNKNOWN, detail);
}

static struct number_text duration(uint64_t duration_ns)
{
    return text_duration((int64_t)MIN(duration_ns, SOURCE_MAX_NS));
}

/* The filter is the first block that a run writes. */
static void note_filter(const struct block_file *file, struct catalog *catalog)
{
    struct block block;
    bool is_there =
        block_read(file, TRACE_HEADER_BYTES, &block) && block.prefix.kind == TRACE_BLOCK_FILTER;
    g_autoptr(GBytes) body = is_there ? block_read_body(file, &block) : NULL;
    size_t bytes = 0;
    const struct trace_filter *filter = body ? g_bytes_get_data(body, &bytes) : NULL;
    bool has_text = bytes >= sizeof *filter && trace_filter_text_offset(filter) < bytes;
    g_autofree char *options = text_valid(
        has_text ? (const char *)filter + trace_filter_text_offset(filter) : " a filter");
    note(catalog, ANOMALY_PARTIAL, 1,
         "recorded with%s, so other calls are not counted, and any caller shown has their time",
         options);
}

void omissions_note(const struct trace_index *index, struct catalog *catalog)
{
    static const struct {
        enum trace_control_flag flag;
        const char *detail;
    } remarks[] = {
        {TRACE_CONTROL_PAUSED,
         "recording was paused for part of the run, and counts and times leave that part out"},
        {TRACE_CONTROL_SOME_THREADS,
         "only the chosen threads were recorded, while they were chosen"},
        {TRACE_CONTROL_UNSHARED,
         "the ring had no room for every thread's buffer, so the last calls "
         "of some may be missing; a larger ring keeps them"},
    };
    const struct trace_control *control = &index->file.header.control;
    if (control->lap_ticks)
        note(catalog, ANOMALY_PARTIAL, 1,
             "the ring let go of the calls before about %s, except a quiet thread's last; counts "
             "and times cover what it kept",
             text_duration(index_ns(index, index->oldest_ring_ticks)).text);
    if (ring_was_displaced(control))
        note(catalog, ANOMALY_PARTIAL, 1,
             "new buffers or symbols took room from the ring, and the calls there, whatever their "
             "age");
    if (ring_is_torn(control))
        note(catalog, ANOMALY_PARTIAL, 1,
             "a write to the ring failed or was held up for a whole lap, so some later calls may "
             "be missing too");
    if (control->min_ns)
        note(catalog, ANOMALY_PARTIAL, 1,
             "only calls of %s or more were kept, so counts are partial, and shorter calls are in "
             "their caller's self time",
             duration(control->min_ns).text);
    if (control->filter_offset)
        note_filter(&index->file, catalog);
    for (size_t i = 0; i < G_N_ELEMENTS(remarks); i++)
        if (control->flags & remarks[i].flag)
            note(catalog, ANOMALY_PARTIAL, 1, "%s", remarks[i].detail);
    if (control->flags & TRACE_CONTROL_SNAPSHOT && !index->is_own_snapshot)
        note(catalog, ANOMALY_PARTIAL, 1, "this is a snapshot of a program that went on running");
    if (control->tick_ns)
        note(catalog, ANOMALY_SAMPLED, 1,
             "times are statistical, from a clock that ticks about every %s, and percentiles under "
             "two ticks are hidden; counts and order are exact",
             duration(control->tick_ns).text);
    if (control->tick_ns && control->late_count)
        note(catalog, ANOMALY_LATE_TICKS, control->late_count,
             "the sampled clock ticked late on a busy machine, so %s in all went to a few calls "
             "in lumps",
             duration(control->late_ns).text);
}
