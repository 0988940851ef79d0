/* speedscope's file: an evented profile for each thread. The viewer sums the times
 * between events, so each thread's clock stands still during its gaps. */
#include "config.h"
#include "formats/export/export.h"
#include "formats/spool.h"

#include <inttypes.h>

/* Lanes interleave, so each one's events wait for its end. */
struct speedscope {
    struct spool_file file;
    GPtrArray *frames;        /* functions */
    GPtrArray *frame_numbers; /* by function id: its index in `frames`, plus 1 */
    uint32_t profiles;
    uint32_t first_thread, first_profile; /* the viewer opens that of the lowest thread */
};

struct speedscope_lane {
    /* Varints: twice the frame, plus 1 if it closes; and the time since the last event. */
    struct spool events;
    int64_t last_ns;
};

static void start(struct export *export)
{
    struct speedscope *speedscope = export->state;
    speedscope->frames = g_ptr_array_new();
    speedscope->frame_numbers = g_ptr_array_new();
    put(export->out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                     "\"exporter\":\"" PACKAGE_STRING "\",\"profiles\":[");
}

static inline void add_event(struct export *export, struct lane *lane, bool closes,
                             const struct function *function, int64_t at_ns)
{
    struct speedscope *speedscope = export->state;
    struct speedscope_lane *own = lane->state;
    void **number = export_slot(speedscope->frame_numbers, function->id);
    if (G_UNLIKELY(!*number)) {
        g_ptr_array_add(speedscope->frames, (void *)function);
        *number = GUINT_TO_POINTER(speedscope->frames->len);
    }
    GString *record = spool_record(&own->events, &speedscope->file);
    put_varint(record, 2 * (GPOINTER_TO_SIZE(*number) - 1) + closes);
    put_varint(record, at_ns - lane->gap_ns - own->last_ns);
    own->last_ns = at_ns - lane->gap_ns;
}

static void enter(struct export *export, struct lane *lane, const struct function *function,
                  int64_t at_ns)
{
    add_event(export, lane, false, function, at_ns);
}

static void leave(struct export *export, struct lane *lane, const struct slice *slice)
{
    add_event(export, lane, true, slice->function, slice->end_ns);
}

/* Returns the time of the first. */
__attribute__((flatten)) static int64_t write_events(struct export *export, struct spool *events)
{
    struct speedscope *speedscope = export->state;
    int64_t first_ns = UNKNOWN;
    uint64_t at_ns = 0;
    for (struct cursor records = {0}; spool_read(events, &speedscope->file, &records);) {
        uint64_t event = cursor_varint(&records);
        at_ns += cursor_varint(&records);
        char *at = put_room(export->out, (size_t)3 * PUT_NUMBER_BYTES);
        if (G_UNLIKELY(first_ns == UNKNOWN))
            first_ns = (int64_t)at_ns;
        else
            at = put_at(at, ",");
        at = put_at(at, "{\"type\":\"");
        *at++ = "OC"[event % 2];
        at = put_digits_at(put_at(at, "\",\"frame\":"), event / 2);
        at = put_digits_at(put_at(at, ",\"at\":"), at_ns);
        put_end(export->out, put_at(at, "}"));
        export_drain(export);
    }
    return first_ns;
}

static void end(struct export *export, struct lane *lane)
{
    struct speedscope *speedscope = export->state;
    struct speedscope_lane *own = lane->state;
    if (!own->events.bytes)
        return;
    if (speedscope->profiles == 0 || lane->thread->id < speedscope->first_thread) {
        speedscope->first_thread = lane->thread->id;
        speedscope->first_profile = speedscope->profiles;
    }
    put(export->out, speedscope->profiles++ ? ",\n{\"events\":[" : "\n{\"events\":[");
    int64_t first_ns = write_events(export, &own->events);
    spool_clear(&own->events);

    g_autofree char *thread = export_thread_name(lane->thread);
    g_autofree char *process = export_process_name(export, lane->thread);
    g_autofree char *name = g_strdup_printf("%s [%" PRId64 "] of %s", thread, lane->tid, process);
    put(export->out, "],\"name\":");
    put_json(export->out, name);
    g_string_append_printf(export->out,
                           ",\"type\":\"evented\",\"unit\":\"nanoseconds\",\"startValue\":%" PRId64
                           ",\"endValue\":%" PRId64 "}",
                           first_ns, own->last_ns);
}

static void finish(struct export *export)
{
    struct speedscope *speedscope = export->state;
    GString *out = export->out;
    g_string_append_printf(out, "],\n\"activeProfileIndex\":%u,\"shared\":{\"frames\":[",
                           speedscope->first_profile);
    for (guint i = 0; i < speedscope->frames->len; i++) {
        const struct function *function = speedscope->frames->pdata[i];
        put(out, i ? ",\n{\"name\":" : "\n{\"name\":");
        put_json(out, export_function_name(export, function));
        if (function->file) {
            put(out, ",\"file\":");
            put_json(out, function->file);
        }
        if (function->line)
            g_string_append_printf(out, ",\"line\":%u", function->line);
        put(out, "}");
        export_drain(export);
    }
    /* The name is the only text of the whole file that the viewer shows. */
    g_autoptr(GString) name = g_string_new(export->title);
    for (guint i = 0; i < export->notes->len; i++)
        g_string_append_printf(name, i ? " %s" : ": %s", (char *)export->notes->pdata[i]);
    put(out, "]},\n\"name\":");
    put_json(out, name->str);
    put(out, "}\n");
    g_ptr_array_unref(speedscope->frames);
    g_ptr_array_unref(speedscope->frame_numbers);
    spool_file_close(&speedscope->file, &export->error);
}

const struct export_format speedscope_format = {
    .name = "speedscope",
    .input = EXPORT_TIMELINE,
    .state_bytes = sizeof(struct speedscope),
    .lane_bytes = sizeof(struct speedscope_lane),
    .start = start,
    .enter = enter,
    .leave = leave,
    .end = end,
    .finish = finish,
};
