/* The fast path of the hooks: no call, lock, atomic read-modify-write or system call.
 * Each function returns false if it left the event to the slow path. */
#ifndef LIBTRACE_FAST_H
#define LIBTRACE_FAST_H

#include "libtrace/recorder.h"

ALWAYS_INLINE struct recorder *fast_acquire(uintptr_t hook)
{
    /* Tested before TLS is touched: ifunc resolvers run before there is any. */
    uint64_t gate = __atomic_load_n(&process_page.gate, __ATOMIC_RELAXED);
    if (UNLIKELY(!gate))
        return NULL;
    struct recorder *recorder = thread_local_state.recorder;
    if (UNLIKELY(!recorder) || UNLIKELY(recorder->busy))
        return NULL;
    recorder->busy = hook;
    SIGNAL_FENCE();
    if (LIKELY(recorder->gate == gate) && LIKELY(!recorder->taken))
        return recorder;
    recorder_release(recorder, hook, 0);
    return NULL;
}

ALWAYS_INLINE bool fast_give_up(struct recorder *recorder, uintptr_t hook)
{
    recorder_release(recorder, hook, 0);
    return false;
}

ALWAYS_INLINE bool fast_enter(struct site site, uintptr_t stack_pointer)
{
    struct recorder *recorder = fast_acquire(stack_pointer);
    if (!recorder)
        return false;
    position_t position = recorder->position;
    uint32_t offset = position_offset(position);
    uint32_t depth = position_depth(position);
    const struct slot *slot = slots_probe(recorder->slots, recorder->slot_mask, site);
    if (UNLIKELY(!slot->site.hook_return) || UNLIKELY(!recorder_has_room(recorder, position)) ||
        UNLIKELY(depth >= recorder->frame_capacity))
        return fast_give_up(recorder, stack_pointer);

    uint64_t delta = recorder_advance(recorder, arch_ticks());
    recorder_fill_frame(recorder, &recorder->frames[depth], site, stack_pointer, offset);
    uint32_t bytes = recorder_put_enter(recorder_records(recorder) + offset, delta, slot);
    recorder_commit(recorder, position + POSITION_FRAME + bytes);
    return recorder_release(recorder, stack_pointer, position);
}

/* The -pg hook is not told the function, and knows its frame by the stack pointer. */
enum frame_key {
    BY_FUNCTION,
    BY_STACK_POINTER
};

ALWAYS_INLINE uintptr_t frame_key(const struct frame *frame, enum frame_key by)
{
    return by == BY_FUNCTION ? frame->site.function : frame->stack_pointer;
}

ALWAYS_INLINE bool fast_leave(enum frame_key by, uintptr_t key, uintptr_t stack_pointer)
{
    struct recorder *recorder = fast_acquire(stack_pointer);
    if (!recorder)
        return false;
    position_t position = recorder->position;
    uint32_t offset = position_offset(position);
    const struct frame *top = recorder_top(recorder, position_depth(position));
    if (UNLIKELY(frame_key(top, by) != key) || UNLIKELY(top->state) ||
        UNLIKELY(offset >= recorder->limit_bytes))
        return fast_give_up(recorder, stack_pointer);

    uint64_t delta = recorder_advance(recorder, arch_ticks());
    uint32_t bytes = recorder_put_event(recorder_records(recorder) + offset, 0, delta);
    recorder_commit(recorder, position - POSITION_FRAME + bytes);
    return recorder_release(recorder, stack_pointer, position);
}

#endif
