/* A thread's set of recorders: one in use, some retired under signal handlers, some spare. */
#include "libtrace/thread.h"

struct recorder *thread_spare_recorder(struct thread *thread)
{
    for (struct recorder *recorder = thread->recorders; recorder; recorder = recorder->next)
        if (!recorder->busy && !recorder->taken && recorder != thread->recorder)
            return recorder;
    struct recorder *recorder = process_allocate(sizeof *recorder);
    if (recorder) {
        recorder->thread = thread;
        recorder->next = thread->recorders;
        thread->recorders = recorder;
    }
    return recorder;
}

void thread_seal_recorder(struct recorder *recorder)
{
    position_t position = recorder->position;
    if (position && recorder->replacing == position)
        *recorder_top(recorder, position_depth(position)) = recorder->replacement;
    recorder->sealed = position;
    recorder->takeover = ++recorder->stack->takeovers;
    recorder->gate = RECORDER_GATE_CLOSED;
    recorder->taken = recorder->busy;
}

void thread_use_recorder(struct recorder *recorder, const struct recorder *previous)
{
    recorder->state = RECORDER_CLOSED;
    recorder->gate = RECORDER_GATE_CLOSED;
    recorder->replacing = 0;
    recorder->quiet = previous && previous->quiet;
    recorder->last_ticks = previous ? previous->last_ticks : 0;
    recorder->stack = previous ? previous->stack : &recorder->thread->own_stack;
    recorder->position = position_make(0, previous ? position_depth(previous->position) : 0);
    recorder->thread->recorder = recorder;
    thread_local_state.recorder = recorder;
}

bool thread_use_stack(struct recorder *recorder, struct call_stack *stack, uint32_t depth)
{
    if (!stack_grow(stack, depth))
        return false;
    recorder->stack = stack;
    recorder->frames = stack->frames;
    recorder->frame_capacity = stack->capacity;
    recorder->position = position_make(position_offset(recorder->position), depth);
    return true;
}

void thread_abandon_buffer(struct recorder *recorder)
{
    if (recorder->buffer)
        buffer_abandon(recorder->buffer);
    recorder->buffer = NULL;
    recorder->gate = RECORDER_GATE_CLOSED;
}

void thread_reclaim_recorders(struct thread *thread, const struct call_stack *stack,
                              uint32_t takeovers)
{
    for (struct recorder *recorder = thread->recorders; recorder; recorder = recorder->next)
        if (recorder->taken && recorder->stack == stack &&
            (int32_t)(recorder->takeover - takeovers) > 0)
            recorder_free(recorder);
}
