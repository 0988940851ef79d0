/* Notes where the shadow stack stands, and brings it back there. */
#include "libtrace/landing.h"

#include "libtrace/chunk.h"
#include "libtrace/events.h"
#include "libtrace/thread.h"
#include "libtrace/upkeep.h"

static uint32_t check_of(struct landing landing)
{
    uint64_t mixed = (uintptr_t)landing.stack ^ (uintptr_t)&process ^
                     position_make(landing.takeovers, landing.depth);
    return (uint32_t)(mixed * 0x9e3779b97f4a7c15 >> 32) | 1;
}

static bool thread_is_recording(void)
{
    return process_is_recording() && thread_local_state.recorder;
}

struct landing landing_here(void)
{
    struct landing landing = {NULL, 0, 0, 0};
    struct draft draft;
    /* Opening takes over from an interrupted hook, which a jump to here will not abandon. */
    while (thread_is_recording() && events_open(&draft)) {
        struct call_stack *stack = draft.recorder->stack;
        landing = (struct landing){stack, draft.depth, stack->takeovers, 0};
        if (draft_release(&draft))
            break;
    }
    landing.check = check_of(landing);
    return landing;
}

void landing_switch(struct recorder *recorder, struct call_stack *stack)
{
    struct thread *thread = recorder->thread;
    struct call_stack *left = recorder->stack;
    struct draft draft;
    chunk_make_room(recorder);
    draft_begin(&draft, recorder);
    left->depth = draft.depth;
    if (left->finished)
        draft_escape(&draft, TRACE_ESCAPE_FIBER_END, thread->upkeep_ticks, NULL, 0);
    if (stack->finished)
        stack->depth = 0;
    if (stack->finished || stack->image != thread->image)
        stack_rename(stack, stack_new_fiber_id(), thread->image, thread->upkeep_ticks);
    else if (!draft.losing)
        stack->turn++;
    uint64_t values[] = {stack->id, stack->turn};
    draft_escape(&draft, TRACE_ESCAPE_SWITCH, thread->upkeep_ticks, values, 2);
    if (!draft.losing)
        recorder->live->chunk.flags |= TRACE_CHUNK_SWITCHES;
    draft_commit(&draft);
    if (thread_use_stack(recorder, stack, stack->depth))
        chunk_state_stack(recorder);
}

static void switch_to(struct call_stack *stack)
{
    struct upkeep upkeep;
    struct recorder *recorder = upkeep_begin(&upkeep);
    if (recorder) {
        landing_switch(recorder, stack);
        upkeep_end(&upkeep, TRACE_GAP_WRITE);
    }
}

void landing_arrive(struct landing landing)
{
    if (!process_is_recording() || landing.check != check_of(landing) ||
        (!landing.stack && !thread_is_recording()))
        return;
    struct draft draft;
    while (events_open(&draft)) {
        struct thread *thread = draft.recorder->thread;
        struct call_stack *stack = landing.stack ? landing.stack : &thread->own_stack;
        if (stack != draft.recorder->stack) {
            draft_release(&draft);
            /* A vfork child has only a copy of the stack that its landings name. */
            if (thread->image != thread->process_image)
                return;
            switch_to(stack);
            continue;
        }
        draft_unwind(&draft, landing.depth);
        if (draft_close(&draft)) {
            thread_reclaim_recorders(thread, stack, landing.takeovers);
            return;
        }
    }
}
