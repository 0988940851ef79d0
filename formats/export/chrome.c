/* Chrome's Trace Event Format: JSON, with one complete event for each call. */
#include "formats/export/export.h"

#include <inttypes.h>
#include <math.h>

/* 13 days: later on, microseconds in a double no longer tell nanoseconds apart. */
#define EXACT_NS ((int64_t)1 << 50)

struct chrome {
    GPtrArray *tails; /* by function: the end of its events, from the name to within "args" */
    bool has_event;
};

struct chrome_lane {
    GString *head; /* the start of its events */
    /* Calls with the same start and end, innermost first. Viewers nest such calls in
     * the file's order, so they wait until the outermost has ended. */
    GArray *held;
    bool held_touch; /* another call begins or ends at the very time that they end */
};

static void start(struct export *export)
{
    struct chrome *chrome = export->state;
    chrome->tails = g_ptr_array_new_with_free_func(put_free);
    put(export->out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
}

static void open_event(struct export *export, const struct lane *lane)
{
    struct chrome *chrome = export->state;
    const GString *head = ((struct chrome_lane *)lane->state)->head;
    export_drain(export);
    if (chrome->has_event)
        put(export->out, ",");
    chrome->has_event = true;
    put_bytes(export->out, head->str, head->len);
}

static void write_name(struct export *export, const struct lane *lane, const char *kind, char *name)
{
    open_event(export, lane);
    g_string_append_printf(
        export->out,
        "0,\"ph\":\"M\",\"cat\":\"__metadata\",\"name\":\"%s\",\"args\":{\"name\":", kind);
    put_json(export->out, name);
    put(export->out, "}}");
    g_free(name);
}

static void begin(struct export *export, struct lane *lane)
{
    struct chrome_lane *own = lane->state;
    own->head = g_string_new(NULL);
    own->held = g_array_new(FALSE, FALSE, sizeof(struct slice));
    g_string_printf(own->head, "\n{\"pid\":%" PRId64 ",\"tid\":%" PRId64 ",\"ts\":", lane->pid,
                    lane->tid);
    if (lane->is_first_of_process)
        write_name(export, lane, "process_name", export_process_name(export, lane->thread));
    write_name(export, lane, "thread_name", export_thread_name(lane->thread));
}

static const GString *tail_of(struct export *export, const struct function *function)
{
    struct chrome *chrome = export->state;
    void **tail = export_slot(chrome->tails, function->id);
    if (G_LIKELY(*tail))
        return *tail;
    *tail = g_string_new(",\"ph\":\"X\",\"cat\":\"call\",\"name\":");
    put_json(*tail, export_function_name(export, function));
    put(*tail, ",\"args\":{");
    if (function->file) {
        /* Every event repeats it, so the folder is left out. */
        g_autofree char *file = g_path_get_basename(function->file);
        g_autofree char *place = g_strdup_printf("%s:%u", file, function->line);
        put(*tail, "\"source\":");
        put_json(*tail, function->line ? place : file);
    }
    return *tail;
}

static GString *argument(GString *out, const char *name)
{
    put(out, out->str[out->len - 1] == '{' ? "\"" : ",\"");
    put(out, name);
    put(out, "\":");
    return out;
}

/* The double that is not above `value` and has an even last bit. A sum that falls midway
 * between two doubles rounds to that one, so every smaller double can reach it. */
static double even_double(double value)
{
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    bits &= ~(uint64_t)1;
    memcpy(&value, &bits, sizeof bits);
    return value;
}

/* Writes a duration whose sum with the start, in doubles, is exactly the end. */
static void put_exact_duration(GString *out, double start_us, double end_us)
{
    /* Twelve decimals nearly always do, and printf is slow. The quotient is what a reader gets. */
    double units = rint((end_us - start_us) * 1e12);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    if (units < 0x1p53 && start_us + units / 1e12 == end_us) {
        put_integer(out, (int64_t)units);
        put(out, "e-12");
    } else {
        put(out, g_ascii_dtostr(digits, sizeof digits, end_us - start_us));
    }
}

/* DevTools adds "ts" and "dur" as doubles, and drops a call that then seems to outlast its
 * caller or to overlap the last. Where ends touch, a duration makes up for the rounding. */
static void put_duration(GString *out, const struct slice *slice, bool touches)
{
    int64_t duration_ns = slice->end_ns - slice->start_ns;
    if (touches && duration_ns > 0 && slice->end_ns < EXACT_NS) {
        double start_us = (double)slice->start_ns / 1000;
        double end_us = even_double((double)slice->end_ns / 1000);
        if (start_us + (double)duration_ns / 1000 != end_us) {
            put_exact_duration(out, start_us, end_us);
            return;
        }
    }
    put_microseconds(out, duration_ns);
}

static void write_slice(struct export *export, const struct lane *lane, const struct slice *slice)
{
    GString *out = export->out;
    const GString *tail = tail_of(export, slice->function);
    open_event(export, lane);
    put_microseconds(out, slice->start_ns);
    put(out, ",\"dur\":");
    put_duration(out, slice, ((struct chrome_lane *)lane->state)->held_touch);
    put_bytes(out, tail->str, tail->len);
    if (slice->gap_ns)
        put_integer(argument(out, "gap_ns"), slice->gap_ns);
    if (slice->ended != ENDED_RETURN)
        g_string_append_printf(argument(out, "ended"), "\"%s\"", ended_name(slice->ended));
    if (slice->omitted_children) {
        put_integer(argument(out, "omitted_children"), slice->omitted_children);
        put_integer(argument(out, "omitted_ns"), slice->omitted_ns);
    }
    put(out, "}}");
}

static void release(struct export *export, const struct lane *lane, GArray *held)
{
    for (guint i = held->len; i > 0; i--)
        write_slice(export, lane, &g_array_index(held, struct slice, i - 1));
}

static void enter(struct export *export G_GNUC_UNUSED, struct lane *lane,
                  const struct function *function G_GNUC_UNUSED, int64_t at_ns)
{
    struct chrome_lane *own = lane->state;
    if (own->held->len > 0 && g_array_index(own->held, struct slice, 0).end_ns == at_ns)
        own->held_touch = true;
}

__attribute__((flatten)) static void leave(struct export *export, struct lane *lane,
                                           const struct slice *slice)
{
    struct chrome_lane *own = lane->state;
    GArray *held = own->held;
    struct slice *first = &g_array_index(held, struct slice, 0);
    if (held->len == 0 || (first->start_ns == slice->start_ns && first->end_ns == slice->end_ns)) {
        g_array_append_vals(held, slice, 1);
        return;
    }
    bool touches = first->end_ns == slice->end_ns;
    own->held_touch |= touches;
    release(export, lane, held);
    own->held_touch = touches;
    *first = *slice;
    if (held->len > 1)
        g_array_set_size(held, 1);
}

/* A pair of asynchronous events, since it need not nest with the calls. DevTools shows only
 * those of the category that a page's own measurements have. */
static void write_stretch(struct export *export, const struct lane *lane, size_t number)
{
    const struct export_mark *mark = &lane->marks[number];
    for (int is_end = 0; is_end < 2; is_end++) {
        open_event(export, lane);
        put_microseconds(export->out, is_end ? mark->end_ns : mark->at_ns);
        g_string_append_printf(
            export->out,
            ",\"ph\":\"%c\",\"cat\":\"%s\",\"id\":\"0x%x%08zx\",\"name\":", is_end ? 'e' : 'b',
            mark->kind == EXPORT_PROBE ? "blink.user_timing" : "waiting", mark->thread, number);
        put_json(export->out, mark->label);
        put(export->out, ",\"args\":{}}");
    }
}

static void end(struct export *export, struct lane *lane)
{
    struct chrome_lane *own = lane->state;
    GString *out = export->out;
    release(export, lane, own->held);
    for (size_t i = 0; i < lane->mark_count; i++) {
        const struct export_mark *mark = &lane->marks[i];
        if (mark->kind != EXPORT_POINT) {
            write_stretch(export, lane, i);
            continue;
        }
        open_event(export, lane);
        put_microseconds(out, mark->at_ns);
        put(out, ",\"ph\":\"I\",\"s\":\"t\",\"cat\":\"mark\",\"name\":");
        put_json(out, mark->label);
        put(out, ",\"args\":{");
        if (mark->has_value)
            put_integer(argument(out, "value"), mark->value);
        put(out, "}}");
    }
    g_array_unref(own->held);
    g_string_free(own->head, TRUE);
}

static void finish(struct export *export)
{
    struct chrome *chrome = export->state;
    put(export->out, "\n],\"otherData\":{\"notes\":[");
    for (guint i = 0; i < export->notes->len; i++) {
        put(export->out, i ? "," : "");
        put_json(export->out, export->notes->pdata[i]);
    }
    put(export->out, "]}}\n");
    g_ptr_array_unref(chrome->tails);
}

const struct export_format chrome_format = {
    .name = "chrome",
    .input = EXPORT_TIMELINE,
    .state_bytes = sizeof(struct chrome),
    .lane_bytes = sizeof(struct chrome_lane),
    .start = start,
    .begin = begin,
    .enter = enter,
    .leave = leave,
    .end = end,
    .finish = finish,
};
