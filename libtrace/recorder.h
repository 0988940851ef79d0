/* A recorder is what a thread's hooks write through. A hook marks it busy, prepares its record
 * and frame out of sight, and commits both with one store. A signal handler that finds it busy
 * takes over in another recorder; docs/runtime.md has the whole protocol. */
#ifndef LIBTRACE_RECORDER_H
#define LIBTRACE_RECORDER_H

#include "libtrace/buffer.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define SIGNAL_FENCE() __atomic_signal_fence(__ATOMIC_SEQ_CST)

enum {
    /* More than any one commit writes; a buffer's limit stops this far short of its end. */
    RECORDER_SLACK_BYTES = 128,
    /* Enters stop earlier than leaves, so that a chunk is seldom written inside a short call. */
    RECORDER_ENTER_MARGIN_BYTES = 32,
    LABEL_HINTS = 256,
};

enum recorder_state {
    RECORDER_CLOSED, /* no chunk is begun */
    RECORDER_OPEN,
    RECORDER_LOSING, /* the file takes no more; only the shadow stack is kept */
};

/* Which variant of the fast path a recorder takes; the low bits of its gate. */
enum recorder_mode {
    MODE_QUIET = 1,
    MODE_SAMPLED = 2,
    MODE_MIN_TIME = 4,
    MODE_LEVELS = 8,
    MODE_OFF_CPU = 16,
    MODE_SLOW = 32, /* and above: the gates differ */
};

/* No header has this gate, not even one that was overwritten with zeros or text. */
#define RECORDER_GATE_CLOSED UINT64_C(0xbe3779b97f4a7c00)

/* The offset of the next record in the low half, and the stack's depth in the high one. */
typedef uint64_t position_t;

#define POSITION_FRAME (UINT64_C(1) << 32)

struct recorder {
    volatile position_t position;
    volatile uint64_t gate; /* the header's, with its mode's bits flipped; or closed */
    uint64_t last_ticks;
    uint32_t limit_bytes;

    /* Each is 0, or names a hook by an address on its stack. With fibers several hooks can be
     * suspended at once, and only the one that was taken over may free the recorder. */
    volatile uintptr_t busy;
    volatile uintptr_t taken;

    /* Copied from the buffer and the stack. */
    struct trace_live *live;
    struct slot *slots;
    uint32_t slot_mask;
    uint32_t frame_capacity;
    struct frame *frames;
    uint64_t first_call_id;
    const struct perf_event_mmap_page *switches; /* the thread's ring, in MODE_OFF_CPU */

    enum recorder_state state;
    bool quiet;   /* paused or not chosen: only the shadow stack is kept */
    bool scratch; /* only times the hooks */
    uint32_t slot_count;
    uint32_t unloads;           /* process.unloads when the slots were last cleared */
    uint32_t takeover;          /* which of its stack's takeovers retired it */
    volatile position_t sealed; /* the position that the takeover found */
    struct buffer *buffer;
    struct slot_table *slot_table; /* outlasts `buffer`, for an interrupted hook */
    struct call_stack *stack;
    struct thread *thread;
    struct recorder *next; /* of the same thread */

    /* A tail call that replaces frames overwrites a live one, which it may do only after its
     * commit. A takeover at this position does it in the hook's stead. */
    volatile position_t replacing;
    struct frame replacement;

    uint32_t label_offsets[LABEL_HINTS];   /* see notes.c */
    uint8_t discard[RECORDER_SLACK_BYTES]; /* takes the records while losing */
};

/* Small enough to fit the spare static TLS when the runtime is loaded by dlopen. */
struct thread_local_state {
    struct recorder *volatile recorder;
    uint32_t creator_stream;
    bool blocks_bus; /* as the program sees it; see bus.c */
    uint64_t created_ticks;
};

extern INTERNAL __thread struct thread_local_state thread_local_state;

ALWAYS_INLINE uint32_t position_offset(position_t position)
{
    return (uint32_t)position;
}

ALWAYS_INLINE uint32_t position_depth(position_t position)
{
    return (uint32_t)(position >> 32);
}

ALWAYS_INLINE position_t position_make(uint32_t offset, uint32_t depth)
{
    return depth * POSITION_FRAME + offset;
}

ALWAYS_INLINE uint8_t *recorder_records(const struct recorder *recorder)
{
    return (uint8_t *)(recorder->live + 1);
}

ALWAYS_INLINE struct frame *recorder_top(const struct recorder *recorder, uint32_t depth)
{
    return recorder->frames + depth - 1;
}

ALWAYS_INLINE bool recorder_has_room(const struct recorder *recorder, position_t position)
{
    return position_offset(position) + RECORDER_ENTER_MARGIN_BYTES < recorder->limit_bytes;
}

/* Lets a retired recorder serve a later takeover. */
ALWAYS_INLINE void recorder_free(struct recorder *recorder)
{
    recorder->gate = RECORDER_GATE_CLOSED;
    recorder->busy = 0;
    SIGNAL_FENCE();
    recorder->taken = 0;
}

/* Returns false if a handler took over before the hook had moved on from `began`. */
ALWAYS_INLINE bool recorder_release(struct recorder *recorder, uintptr_t hook, position_t began)
{
    SIGNAL_FENCE();
    recorder->busy = 0;
    if (LIKELY(recorder->taken != hook))
        return true;
    bool committed = recorder->sealed != began;
    recorder_free(recorder);
    return committed;
}

ALWAYS_INLINE void recorder_commit(struct recorder *recorder, position_t position)
{
    SIGNAL_FENCE();
    recorder->position = position;
    __atomic_store_n(&recorder->live->used_bytes, position_offset(position), __ATOMIC_RELEASE);
}

/* The ticks since the last record, which `now` becomes. Time never runs backwards, though the
 * counters of two cores may differ a little. */
ALWAYS_INLINE uint64_t recorder_advance(struct recorder *recorder, uint64_t now)
{
    uint64_t delta = now - recorder->last_ticks;
    if (UNLIKELY(delta >= TRACE_SHORT_TICKS) && (int64_t)delta < 0)
        return 0;
    recorder->last_ticks = now;
    return delta;
}

/* Each returns how many bytes it wrote. */

ALWAYS_INLINE uint32_t recorder_put_event(uint8_t *at, unsigned enter_bit, uint64_t delta)
{
    if (LIKELY(delta < TRACE_SHORT_TICKS)) {
        *at = (uint8_t)(delta * 2 + enter_bit);
        return 1;
    }
    *at = (uint8_t)(TRACE_LONG_LEAVE + enter_bit);
    return (uint32_t)(trace_put_varint(at + 1, delta) - at);
}

ALWAYS_INLINE uint32_t recorder_put_enter(uint8_t *at, uint64_t delta, const struct slot *slot)
{
    uint32_t bytes = recorder_put_event(at, TRACE_ENTER_BIT, delta);
    __builtin_memcpy(at + bytes, &slot->code, sizeof slot->code);
    return bytes + slot->code_bytes;
}

/* A frame that the trace does not hear of now. */
ALWAYS_INLINE void recorder_fill_unheard_frame(struct frame *frame, struct site site,
                                               uintptr_t stack_pointer, uint32_t level)
{
    frame->site = site;
    frame->stack_pointer = stack_pointer;
    frame->call_id = 0;
    frame->state = frame_level_state(level);
}

/* How many of the frames up to this depth are recorded. They lie together. */
ALWAYS_INLINE uint32_t recorder_shown_frames(const struct recorder *recorder, uint32_t depth)
{
    uint32_t level = frame_level(recorder_top(recorder, depth));
    if (!process.last_level)
        return depth;
    return level < process.last_level ? level : process.last_level;
}

ALWAYS_INLINE void recorder_fill_frame(const struct recorder *recorder, struct frame *frame,
                                       struct site site, uintptr_t stack_pointer, uint32_t offset)
{
    frame->site = site;
    frame->stack_pointer = stack_pointer;
    frame->start_ticks = recorder->last_ticks;
    frame->call_id = recorder->first_call_id + offset;
    frame->state = 0;
}

#endif
