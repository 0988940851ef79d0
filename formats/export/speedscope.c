/* speedscope's file: an evented profile for each thread. The viewer sums the times
 * between events, so each thread's clock stands still during its gaps. */
#include "config.h"
#include "formats/export/spool.h"

#include <inttypes.h>

struct speedscope {
    struct spool_file file;
    GPtrArray *frames;        /* functions */
    GPtrArray *frame_numbers; /* by function id: its index in `frames`, plus 1 */
    bool has_profile;
};

struct speedscope_lane {
    struct spool events;
    int64_t first_ns, last_ns;
};

static void start(struct export *export)
{
    struct speedscope *speedscope = export->state;
    speedscope->frames = g_ptr_array_new();
    speedscope->frame_numbers = g_ptr_array_new();
    put(export->out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                     "\"exporter\":\"" PACKAGE_STRING "\",\"profiles\":[");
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
    if (!own->events.text)
        own->first_ns = own->last_ns;
    GString *text = spool_element(&own->events, &speedscope->file, export);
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
    if (!own->events.text)
        return;
    g_autofree char *thread = export_thread_name(lane->thread);
    g_autofree char *process = export_process_name(export, lane->thread);
    g_autofree char *name = g_strdup_printf("%s [%" PRId64 "] of %s", thread, lane->tid, process);
    put(export->out, speedscope->has_profile ? ",\n{\"name\":" : "\n{\"name\":");
    speedscope->has_profile = true;
    put_json(export->out, name);
    g_string_append_printf(export->out,
                           ",\"type\":\"evented\",\"unit\":\"nanoseconds\",\"startValue\":%" PRId64
                           ",\"endValue\":%" PRId64 ",\"events\":[",
                           own->first_ns, own->last_ns);
    spool_pour(&own->events, &speedscope->file, export);
    put(export->out, "]}");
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
