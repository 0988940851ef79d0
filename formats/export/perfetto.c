/* Perfetto's trace: a track for each thread, and track events with interned names. */
#include "formats/export/export.h"
#include "formats/export/wire.h"

/* The fields of Perfetto's messages, each after its message's name. */
enum {
    TRACE_PACKET = 1,

    PACKET_TIMESTAMP = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_TRACK = 60,

    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    PROCESS_PID = 1,
    PROCESS_NAME = 6,
    THREAD_PID = 1,
    THREAD_TID = 2,
    THREAD_NAME = 5,

    TRACK_EVENT_ANNOTATION = 4,
    TRACK_EVENT_TYPE = 9,
    TRACK_EVENT_NAME_ID = 10,
    TRACK_EVENT_TRACK = 11,
    TRACK_EVENT_NAME = 23,
    TRACK_EVENT_LOCATION_ID = 34,
    ANNOTATION_INTEGER = 4,
    ANNOTATION_STRING = 6,
    ANNOTATION_NAME = 10,

    INTERNED_NAME = 2,
    INTERNED_LOCATION = 4,
    NAME_ID = 1,
    NAME_TEXT = 2,
    LOCATION_ID = 1,
    LOCATION_FILE = 2,
    LOCATION_FUNCTION = 3,
    LOCATION_LINE = 4,
};

enum track_event_type {
    SLICE_BEGIN = 1,
    SLICE_END = 2,
    INSTANT = 3,
};

enum packet_flag {
    STATE_CLEARED = 1,
    NEEDS_STATE = 2,
};

/* A thread's track has the thread's id. */
#define PROCESS_TRACKS ((int64_t)1 << 32)
#define NOTES_TRACK ((int64_t)1 << 33)
#define STRETCH_TRACKS(kind) ((int64_t)(kind) << 34)

struct perfetto {
    GPtrArray *interned; /* the functions that are, by id */
    int64_t first_ns;
};

/* A packet, and the one message in it. */
struct packet {
    size_t outer, inner;
};

/* Nothing is written after `at` yet. */
struct opening {
    struct packet packet;
    char *at;
};

/* There is room after it for a few numbers. */
static inline struct opening begin_packet(GString *out, int64_t at_ns, unsigned flags,
                                          unsigned field)
{
    char *outer = wire_open_at(put_room(out, (size_t)8 * PUT_NUMBER_BYTES), TRACE_PACKET);
    char *at = wire_integer_at(outer, PACKET_SEQUENCE, 1);
    if (at_ns != UNKNOWN)
        at = wire_integer_at(at, PACKET_TIMESTAMP, at_ns);
    if (flags)
        at = wire_integer_at(at, PACKET_FLAGS, flags);
    at = wire_open_at(at, field);
    return (struct opening){{(size_t)(outer - out->str), (size_t)(at - out->str)}, at};
}

static struct packet open_packet(GString *out, unsigned flags, unsigned field)
{
    struct opening opening = begin_packet(out, UNKNOWN, flags, field);
    put_end(out, opening.at);
    return opening.packet;
}

static inline void close_packet(struct export *export, struct packet packet)
{
    wire_close(export->out, packet.inner);
    wire_close(export->out, packet.outer);
    export_drain(export);
}

static inline struct packet open_event(GString *out, int64_t track, int64_t at_ns,
                                       enum track_event_type type)
{
    struct opening opening =
        begin_packet(out, at_ns, type == SLICE_BEGIN ? NEEDS_STATE : 0, PACKET_EVENT);
    char *at = wire_integer_at(opening.at, TRACK_EVENT_TYPE, type);
    put_end(out, wire_integer_at(at, TRACK_EVENT_TRACK, track));
    return opening.packet;
}

/* With the text, or if that is NULL with the integer. */
G_GNUC_NO_INLINE static void annotate(GString *out, const char *name, const char *text,
                                      int64_t integer)
{
    size_t annotation = wire_open(out, TRACK_EVENT_ANNOTATION);
    wire_string(out, ANNOTATION_NAME, name);
    if (text)
        wire_string(out, ANNOTATION_STRING, text);
    else
        wire_integer(out, ANNOTATION_INTEGER, integer);
    wire_close(out, annotation);
}

static void start(struct export *export)
{
    *(struct perfetto *)export->state = (struct perfetto){g_ptr_array_new(), INT64_MAX};
    struct packet packet = open_packet(export->out, STATE_CLEARED, PACKET_TRACK);
    wire_integer(export->out, TRACK_UUID, NOTES_TRACK);
    wire_string(export->out, TRACK_NAME, "About this export");
    close_packet(export, packet);
}

static void begin(struct export *export, struct lane *lane)
{
    GString *out = export->out;
    if (lane->is_first_of_process) {
        g_autofree char *command = export_process_name(export, lane->thread);
        struct packet packet = open_packet(out, 0, PACKET_TRACK);
        wire_integer(out, TRACK_UUID, PROCESS_TRACKS + lane->thread->process);
        size_t process = wire_open(out, TRACK_PROCESS);
        wire_integer(out, PROCESS_PID, lane->pid);
        wire_string(out, PROCESS_NAME, command);
        wire_close(out, process);
        close_packet(export, packet);
    }
    g_autofree char *name = export_thread_name(lane->thread);
    struct packet packet = open_packet(out, 0, PACKET_TRACK);
    wire_integer(out, TRACK_UUID, lane->thread->id);
    size_t thread = wire_open(out, TRACK_THREAD);
    wire_integer(out, THREAD_PID, lane->pid);
    wire_integer(out, THREAD_TID, lane->tid);
    wire_string(out, THREAD_NAME, name);
    wire_close(out, thread);
    close_packet(export, packet);
}

G_GNUC_NO_INLINE static void intern(struct export *export, const struct function *function)
{
    GString *out = export->out;
    const char *name = export_function_name(export, function);
    struct packet packet = open_packet(out, NEEDS_STATE, PACKET_INTERNED);
    size_t entry = wire_open(out, INTERNED_NAME);
    wire_integer(out, NAME_ID, function->id);
    wire_string(out, NAME_TEXT, name);
    wire_close(out, entry);
    if (function->file) {
        entry = wire_open(out, INTERNED_LOCATION);
        wire_integer(out, LOCATION_ID, function->id);
        wire_string(out, LOCATION_FILE, function->file);
        wire_string(out, LOCATION_FUNCTION, function->signature ? function->signature : name);
        wire_integer(out, LOCATION_LINE, function->line);
        wire_close(out, entry);
    }
    close_packet(export, packet);
}

__attribute__((flatten)) static void enter(struct export *export, struct lane *lane,
                                           const struct function *function, int64_t at_ns)
{
    struct perfetto *perfetto = export->state;
    void **interned = export_slot(perfetto->interned, function->id);
    if (G_UNLIKELY(!*interned))
        intern(export, function);
    *interned = (void *)function;
    perfetto->first_ns = MIN(perfetto->first_ns, at_ns);

    struct packet packet = open_event(export->out, lane->thread->id, at_ns, SLICE_BEGIN);
    wire_integer(export->out, TRACK_EVENT_NAME_ID, function->id);
    if (function->file)
        wire_integer(export->out, TRACK_EVENT_LOCATION_ID, function->id);
    close_packet(export, packet);
}

__attribute__((flatten)) static void leave(struct export *export, struct lane *lane,
                                           const struct slice *slice)
{
    GString *out = export->out;
    struct packet packet = open_event(out, lane->thread->id, slice->end_ns, SLICE_END);
    if (slice->gap_ns)
        annotate(out, "gap_ns", NULL, slice->gap_ns);
    if (slice->ended != ENDED_RETURN)
        annotate(out, "ended", ended_name(slice->ended), 0);
    if (slice->omitted_children) {
        annotate(out, "omitted_children", NULL, slice->omitted_children);
        annotate(out, "omitted_ns", NULL, slice->omitted_ns);
    }
    close_packet(export, packet);
}

static void write_mark(struct export *export, int64_t track, const struct export_mark *mark)
{
    struct packet packet = open_event(export->out, track, mark->at_ns, INSTANT);
    wire_string(export->out, TRACK_EVENT_NAME, mark->label);
    if (mark->has_value)
        annotate(export->out, "value", NULL, mark->value);
    close_packet(export, packet);
}

/* On a track of its kind beneath the thread's. The reader sorts the events by time. */
static void write_stretch(struct export *export, const struct export_mark *mark, bool is_first)
{
    GString *out = export->out;
    int64_t track = STRETCH_TRACKS(mark->kind) + mark->thread;
    if (is_first) {
        struct packet packet = open_packet(out, 0, PACKET_TRACK);
        wire_integer(out, TRACK_UUID, track);
        wire_integer(out, TRACK_PARENT, mark->thread);
        wire_string(out, TRACK_NAME, mark->kind == EXPORT_PROBE ? "Probes" : "Waiting");
        close_packet(export, packet);
    }
    struct packet packet = open_event(out, track, mark->at_ns, SLICE_BEGIN);
    wire_string(out, TRACK_EVENT_NAME, mark->label);
    close_packet(export, packet);
    close_packet(export, open_event(out, track, mark->end_ns, SLICE_END));
}

static void end(struct export *export, struct lane *lane)
{
    bool has_track[EXPORT_MARK_KINDS] = {0};
    for (size_t i = 0; i < lane->mark_count; i++) {
        const struct export_mark *mark = &lane->marks[i];
        if (mark->kind == EXPORT_POINT)
            write_mark(export, mark->thread, mark);
        else
            write_stretch(export, mark, !has_track[mark->kind]);
        has_track[mark->kind] = true;
    }
}

static void finish(struct export *export)
{
    struct perfetto *perfetto = export->state;
    struct export_mark note = {.at_ns = perfetto->first_ns == INT64_MAX ? 0 : perfetto->first_ns};
    for (guint i = 0; i < export->notes->len; i++) {
        note.label = export->notes->pdata[i];
        write_mark(export, NOTES_TRACK, &note);
    }
    g_ptr_array_unref(perfetto->interned);
}

const struct export_format perfetto_format = {
    .name = "perfetto",
    .input = EXPORT_TIMELINE,
    .is_binary = true,
    .state_bytes = sizeof(struct perfetto),
    .start = start,
    .begin = begin,
    .enter = enter,
    .leave = leave,
    .end = end,
    .finish = finish,
};
