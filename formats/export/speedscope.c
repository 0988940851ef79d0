/* speedscope's file: an evented profile for each thread. The viewer sums the times
 * between events, so each thread's clock stands still during its gaps. */
#include "config.h"
#include "formats/export/spool.h"

#include <inttypes.h>

/* One lane at a time writes straight to the output, and the others wait for its end. */
struct speedscope {
    const struct lane *writer;
    GArray *waiting; /* struct spool: whole profiles */
    struct spool_file file;
    GPtrArray *frames;        /* functions */
    GPtrArray *frame_numbers; /* by function id: its index in `frames`, plus 1 */
    bool has_profile;
};

struct speedscope_lane {
    struct spool profile;
    bool has_event;
    int64_t first_ns, last_ns;
};

static void start(struct export *export)
{
    struct speedscope *speedscope = export->state;
    speedscope->waiting = g_array_new(FALSE, FALSE, sizeof(struct spool));
    speedscope->frames = g_ptr_array_new();
    speedscope->frame_numbers = g_ptr_array_new();
    put(export->out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                     "\"exporter\":\"" PACKAGE_STRING "\",\"profiles\":[");
}

/* Where the profile's next event goes. The comma before it is there. */
static inline GString *next_element(struct export *export, struct lane *lane)
{
    struct speedscope *speedscope = export->state;
    struct speedscope_lane *own = lane->state;
    if (speedscope->writer != lane)
        return spool_element(&own->profile, &speedscope->file, export);
    export_drain(export);
    if (speedscope->has_profile)
        put(export->out, ",");
    speedscope->has_profile = true;
    return export->out;
}

static inline void add_event(struct export *export, struct lane *lane, const char *head,
                             const struct function *function, int64_t at_ns)
{
    struct speedscope *speedscope = export->state;
    struct speedscope_lane *own = lane->state;
    void **number = export_slot(speedscope->frame_numbers, function->id);
    if (G_UNLIKELY(!*number)) {
        g_ptr_array_add(speedscope->frames, (void *)function);
        *number = GUINT_TO_POINTER(speedscope->frames->len);
    }
    own->last_ns = at_ns - lane->gap_ns;
    if (G_UNLIKELY(!own->has_event && !speedscope->writer))
        speedscope->writer = lane;
    GString *text = next_element(export, lane);
    if (G_UNLIKELY(!own->has_event)) {
        own->has_event = true;
        own->first_ns = own->last_ns;
        put(text, "\n{\"events\":[");
    }
    put(text, head);
    put_integer(text, GPOINTER_TO_UINT(*number) - 1);
    put(text, ",\"at\":");
    put_integer(text, own->last_ns);
    put(text, "}");
}

static void enter(struct export *export, struct lane *lane, const struct function *function,
                  int64_t at_ns)
{
    add_event(export, lane, "{\"type\":\"O\",\"frame\":", function, at_ns);
}

static void leave(struct export *export, struct lane *lane, const struct slice *slice)
{
    add_event(export, lane, "{\"type\":\"C\",\"frame\":", slice->function, slice->end_ns);
}

static void end(struct export *export, struct lane *lane)
{
    struct speedscope *speedscope = export->state;
    struct speedscope_lane *own = lane->state;
    if (!own->has_event)
        return;
    g_autofree char *thread = export_thread_name(lane->thread);
    g_autofree char *process = export_process_name(export, lane->thread);
    g_autofree char *name = g_strdup_printf("%s [%" PRId64 "] of %s", thread, lane->tid, process);
    GString *text = speedscope->writer == lane ? export->out : own->profile.text;
    put(text, "],\"name\":");
    put_json(text, name);
    g_string_append_printf(text,
                           ",\"type\":\"evented\",\"unit\":\"nanoseconds\",\"startValue\":%" PRId64
                           ",\"endValue\":%" PRId64 "}",
                           own->first_ns, own->last_ns);
    if (speedscope->writer == lane) {
        speedscope->writer = NULL;
    } else {
        spool_park(&own->profile, &speedscope->file, export);
        g_array_append_val(speedscope->waiting, own->profile);
    }
    if (speedscope->writer)
        return;
    for (guint i = 0; i < speedscope->waiting->len; i++) {
        put(export->out, ",");
        spool_pour(&g_array_index(speedscope->waiting, struct spool, i), &speedscope->file, export);
    }
    g_array_set_size(speedscope->waiting, 0);
}

static void finish(struct export *export)
{
    struct speedscope *speedscope = export->state;
    GString *out = export->out;
    put(out, "],\n\"shared\":{\"frames\":[");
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
    g_array_unref(speedscope->waiting);
    g_ptr_array_unref(speedscope->frames);
    g_ptr_array_unref(speedscope->frame_numbers);
    spool_file_close(&speedscope->file);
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
