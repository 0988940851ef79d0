/* A source turns a file of any input format into events for the stack machine.
 * Each thread's events come in order; threads may interleave in any way. */
#ifndef FORMATS_SOURCE_H
#define FORMATS_SOURCE_H

#include "formats/binary/format.h"
#include "formats/catalog.h"
#include "formats/error.h"

enum ended {
    ENDED_RETURN,
    ENDED_TAILCALL,
    ENDED_UNWOUND,
    ENDED_UNFINISHED,
};

enum event_kind {
    EVENT_ENTER,      /* site, call_id */
    EVENT_TAIL_ENTER, /* site, call_id: the top frame hands over to it */
    EVENT_LEAVE,      /* function (0: the top frame's), ended */
    /* function: it hands over, to the thread's next event if that is an enter.
     * A gap may come between them. */
    EVENT_TAIL_CALL,
    EVENT_UNWIND,  /* count: so many frames end without returning */
    EVENT_RECORDS, /* run, move (or NULL): enters and leaves in bulk */
    /* site, call_id, hop: this frame is open at place `count` from the bottom, or
     * on top for EVENT_ON_TOP. Unless it is already, it adds time but no call. */
    EVENT_FRAME,
    EVENT_DEPTH,   /* count: only so many frames are open; the others' ends were not seen */
    EVENT_SUSPEND, /* from now to the thread's next event is a gap */
    EVENT_TIME,    /* nothing but the time */
    EVENT_NOTE,    /* note */
    EVENT_END,     /* ended: how the frames still open end. The thread's last event */
};

#define EVENT_ON_TOP UINT64_MAX

struct census;
struct record_move;
struct record_run;

/* A mark, a value, a step of a probe or a change of the thread's state. */
struct note {
    enum trace_note kind;
    const char *label; /* lasts until the next event; NULL for a state */
    int64_t value;     /* if the kind has one; a state's is an enum trace_state */
};

static inline bool state_is_on_cpu(enum trace_state state)
{
    return state == TRACE_STATE_RUNNING || state == TRACE_STATE_WORKED;
}

struct event {
    enum event_kind kind;
    uint32_t thread;
    int64_t at_ns; /* from the start of the trace: 0 to SOURCE_MAX_NS, never back within a thread */
    uint32_t site;
    uint32_t function;
    enum ended ended;
    uint32_t hop;
    uint64_t call_id; /* positive, unique in the file, and the same on every reading */
    const struct record_move *move;
    union { /* A larger event is much slower to clear. */
        struct note note;
        uint64_t count;
        struct record_run *run;
    };
};

/* 9 years. The times of all threads together must stay under 292. */
#define SOURCE_MAX_NS ((int64_t)1 << 58)

/* What a reading may leave out. A source is free to deliver more. */
struct source_scope {
    int64_t from_ns; /* calls that ended before this */
    /* Asked now and then. Once it says no, the rest of that thread. May be NULL. */
    bool (*wanted)(void *data, const struct thread *thread, int64_t at_ns);
    void *data;
};

struct source {
    const char *path;
    struct catalog *catalog;
    const char *format; /* "binary", "text", ... */
    const char *clock;  /* "cycles", "monotonic", or NULL where the file does not say */
    int64_t start_realtime_ns;
    struct hook_cost hook_cost;
    bool may_underflow; /* false promises that no leave comes while no frame is open */
    bool is_growing;    /* a program was still writing it when it was opened */
    uint64_t total_bytes;
    uint64_t done_bytes;   /* for progress */
    struct census *census; /* while one is under way */

    /* Begins a reading. Comes before the first `next`, and may come again. */
    void (*start)(struct source *source, const struct source_scope *scope);
    /* False at the end, and on an error, which it then sets. Before the end, every
     * thread gets its EVENT_END, and the catalog has its own and its process's times. */
    bool (*next)(struct source *source, struct event *event, GError **error);
    /* Only for a module whose symbols_source this is. False if they are damaged.
     * The table is of Elf64_Sym. Safe to call from another thread. */
    bool (*read_symbols)(const struct source *source, const struct module *module, GBytes **table,
                         GBytes **strings);
    /* Counts on from the census's offset, and leaves a reading as it is. False at the end of what
     * it can read. NULL where no census is needed. */
    bool (*count)(const struct source *source, struct census *census);
    void (*close)(struct source *source);
};

/* Tells the format by content. The catalog must outlive the source. */
struct source *source_open(const char *path, struct catalog *catalog, GError **error);
void source_close(struct source *source);
typedef struct source Source;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_close)

const char *ended_name(enum ended ended);
const char *state_name(enum trace_state state);

#endif
