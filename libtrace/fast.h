/* The fast path of the hooks: no call, lock, atomic read-modify-write or system call. It is
 * written once, and compiled for each mode that a constant names.
 * Each function returns false if it left the event to the slow path. */
#ifndef LIBTRACE_FAST_H
#define LIBTRACE_FAST_H

#include "libtrace/control.h"
#include "libtrace/filter.h"
#include "libtrace/off_cpu.h"

_Static_assert((int)MODE_SLOW == (int)CONTROL_GATE_STEP, "a change of the gate is no mode");

/* The -pg hook is not told the function, and knows its frame by the stack pointer. */
enum frame_key {
    BY_FUNCTION,
    BY_STACK_POINTER
};

ALWAYS_INLINE uintptr_t frame_key(const struct frame *frame, enum frame_key by)
{
    return by == BY_FUNCTION ? frame->site.function : frame->stack_pointer;
}

/* A hook that holds its recorder. */
struct fast {
    struct recorder *recorder;
    uintptr_t hook; /* its stack pointer */
};

ALWAYS_INLINE bool fast_give_up(struct fast fast)
{
    recorder_release(fast.recorder, fast.hook, 0);
    return false;
}

ALWAYS_INLINE uint64_t fast_sampled_ticks(void)
{
    return __atomic_load_n(&process.output.header->control.sampled_ticks, __ATOMIC_RELAXED);
}

/* The sampled clock seldom moves, so the slow path takes each event at which it has. Not so with
 * --min-time, where taking a call back also takes back the recorder's time. */
ALWAYS_INLINE bool fast_stands_still(uint64_t mode)
{
    return (mode & (MODE_SAMPLED | MODE_MIN_TIME)) == MODE_SAMPLED;
}

/* Whether the fast path can record an event now, and at which time. */
ALWAYS_INLINE bool fast_read_clock(uint64_t mode, const struct recorder *recorder, uint64_t *now)
{
    *now = mode & MODE_SAMPLED ? fast_sampled_ticks() : arch_ticks();
    if (mode & MODE_OFF_CPU) {
        /* After the clock is read: switches before that time must be recorded first. */
        SIGNAL_FENCE();
        if (off_cpu_has_news(recorder->switches))
            return false;
    }
    if (!fast_stands_still(mode))
        return true;
    bool has_moved = (int64_t)(*now - recorder->last_ticks) > 0;
    *now = recorder->last_ticks;
    return !has_moved;
}

/* Commits a change of the stack alone. */
ALWAYS_INLINE bool fast_move(struct fast fast, position_t from, position_t to)
{
    SIGNAL_FENCE();
    fast.recorder->position = to;
    return recorder_release(fast.recorder, fast.hook, from);
}

ALWAYS_INLINE bool fast_enter_in(uint64_t mode, struct fast fast, struct site site)
{
    struct recorder *recorder = fast.recorder;
    position_t position = recorder->position;
    uint32_t offset = position_offset(position);
    uint32_t depth = position_depth(position);
    if (UNLIKELY(mode >= MODE_SLOW) || UNLIKELY(depth >= recorder->frame_capacity))
        return fast_give_up(fast);
    struct frame *frame = &recorder->frames[depth];
    uint32_t level = mode & MODE_LEVELS ? process_next_level(frame_level(frame - 1), false) : 0;
    if (mode & MODE_QUIET || (mode & MODE_LEVELS && process_hides_level(level))) {
        recorder_fill_unheard_frame(frame, site, fast.hook, level);
        return fast_move(fast, position, position + POSITION_FRAME);
    }
    const struct slot *slot = slots_probe(recorder->slots, recorder->slot_mask, site);
    if (UNLIKELY(!slot->site.hook_return) || UNLIKELY(!recorder_has_room(recorder, position)))
        return fast_give_up(fast);

    uint64_t now;
    if (UNLIKELY(!fast_read_clock(mode, recorder, &now)))
        return fast_give_up(fast);
    uint64_t delta = recorder_advance(recorder, now);
    recorder_fill_frame(recorder, frame, site, fast.hook, offset);
    if (mode & MODE_LEVELS)
        frame->state = frame_level_state(level);
    uint32_t bytes = recorder_put_enter(recorder_records(recorder) + offset, delta, slot);
    if (mode & MODE_MIN_TIME)
        frame->enter = (struct enter_record){frame->call_id + bytes, delta};
    recorder_commit(recorder, position + POSITION_FRAME + bytes);
    return recorder_release(recorder, fast.hook, position);
}

/* Ends a short call by removing its enter, which must be the last record. */
ALWAYS_INLINE bool fast_take_back(struct fast fast, position_t position, const struct frame *top)
{
    struct recorder *recorder = fast.recorder;
    if (UNLIKELY(top->enter.end_id != recorder->first_call_id + position_offset(position)))
        return fast_give_up(fast);
    recorder->last_ticks = top->start_ticks - top->enter.delta_ticks;
    recorder_commit(recorder, position - POSITION_FRAME - (top->enter.end_id - top->call_id));
    return recorder_release(recorder, fast.hook, position);
}

ALWAYS_INLINE bool fast_leave_in(uint64_t mode, struct fast fast, enum frame_key by, uintptr_t key)
{
    struct recorder *recorder = fast.recorder;
    position_t position = recorder->position;
    uint32_t offset = position_offset(position);
    const struct frame *top = recorder_top(recorder, position_depth(position));
    if (UNLIKELY(mode >= MODE_SLOW) || UNLIKELY(frame_key(top, by) != key) ||
        UNLIKELY((uint32_t)top->state))
        return fast_give_up(fast);
    if (mode & MODE_QUIET || (mode & MODE_LEVELS && process_hides_level(frame_level(top))))
        return fast_move(fast, position, position - POSITION_FRAME);
    if (UNLIKELY(offset >= recorder->limit_bytes))
        return fast_give_up(fast);

    uint64_t now;
    if (UNLIKELY(!fast_read_clock(mode, recorder, &now)))
        return fast_give_up(fast);
    if (mode & MODE_MIN_TIME && (int64_t)(now - top->start_ticks) < (int64_t)process.min_ticks)
        return fast_take_back(fast, position, top);
    uint64_t delta = recorder_advance(recorder, now);
    uint32_t bytes = recorder_put_event(recorder_records(recorder) + offset, 0, delta);
    recorder_commit(recorder, position - POSITION_FRAME + bytes);
    return recorder_release(recorder, fast.hook, position);
}

enum fast_start {
    FAST_HELD,    /* the recorder is busy, and the hook is to go on in its mode */
    FAST_SKIPPED, /* the filter leaves the function out */
    FAST_SLOW
};

/* The mode is at least MODE_SLOW if the recorder's gate is closed, or if it was taken over. */
ALWAYS_INLINE enum fast_start fast_start(struct fast *fast, uint64_t *mode, bool knows_function,
                                         uintptr_t function, bool is_enter)
{
    /* The process's page is read before TLS is touched: ifunc resolvers run before there is any. */
    const struct trace_control *control = __atomic_load_n(&process_page.control, __ATOMIC_RELAXED);
    if (UNLIKELY(!control)) {
        uintptr_t role = knows_function ? filter_cached_role(function) : TRACE_ROLE_PLAIN;
        if (LIKELY(role == TRACE_ROLE_SKIP))
            return FAST_SKIPPED;
        control = __atomic_load_n(&process_page.filtered_control, __ATOMIC_RELAXED);
        if (!control || (is_enter && role != TRACE_ROLE_PLAIN))
            return FAST_SLOW;
    }
    struct recorder *recorder = fast->recorder = thread_local_state.recorder;
    if (UNLIKELY(!recorder) || UNLIKELY(recorder->busy))
        return FAST_SLOW;
    recorder->busy = fast->hook;
    SIGNAL_FENCE();
    *mode = recorder->gate ^ __atomic_load_n(&control->gate.word, __ATOMIC_RELAXED);
    *mode |= recorder->taken;
    return FAST_HELD;
}

/* For hooks that have saved every register anyway: one copy for the default, and one for the rest.
 */

ALWAYS_INLINE bool fast_enter(struct site site, uintptr_t stack_pointer)
{
    struct fast fast = {NULL, stack_pointer};
    uint64_t mode;
    enum fast_start start = fast_start(&fast, &mode, true, site.function, true);
    if (UNLIKELY(start != FAST_HELD))
        return start == FAST_SKIPPED;
    return LIKELY(mode == 0) ? fast_enter_in(0, fast, site) : fast_enter_in(mode, fast, site);
}

ALWAYS_INLINE bool fast_leave(enum frame_key by, uintptr_t key, uintptr_t stack_pointer)
{
    struct fast fast = {NULL, stack_pointer};
    uint64_t mode;
    enum fast_start start = fast_start(&fast, &mode, by == BY_FUNCTION, key, false);
    if (UNLIKELY(start != FAST_HELD))
        return start == FAST_SKIPPED;
    return LIKELY(mode == 0) ? fast_leave_in(0, fast, by, key) : fast_leave_in(mode, fast, by, key);
}

#endif
