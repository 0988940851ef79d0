/* In C, glibc reaches a clean-up handler by a longjmp of its own, which no wrapper sees. But the
 * handler is then called from a site that has not run before, so its hook takes the slow path,
 * and there its return address shows that it was called by the frame that pushed it. */
#include "libtrace/cleanups.h"

#include "libtrace/arch/code.h"
#include "libtrace/events.h"
#include "libtrace/real.h"

#ifdef __GLIBC__
static void count_cleanup(uintptr_t stack_pointer, bool pushed)
{
    struct draft draft;
    if (!process_is_recording() || !thread_local_state.recorder || !events_open(&draft))
        return;
    struct frame *top = draft_top(&draft);
    if (pushed && !(top->state & FRAME_CLEANS_UP))
        top->cleanups.count = 0;
    if (pushed) {
        top->cleanups.stack_pointer = stack_pointer;
        top->cleanups.count++;
        SIGNAL_FENCE();
        top->state |= FRAME_CLEANS_UP;
        draft.recorder->stack->has_cleanups = true;
    } else if (top->state & FRAME_CLEANS_UP && --top->cleanups.count == 0) {
        top->state &= ~(uint64_t)FRAME_CLEANS_UP;
    }
    draft_release(&draft);
}

WRAPPER(void, __pthread_register_cancel, __pthread_unwind_buf_t *buffer)
{
    count_cleanup((uintptr_t)__builtin_dwarf_cfa(), true);
    REAL(__pthread_register_cancel)(buffer);
}

WRAPPER(void, __pthread_unregister_cancel, __pthread_unwind_buf_t *buffer)
{
    count_cleanup(0, false);
    REAL(__pthread_unregister_cancel)(buffer);
}
#endif

uint32_t cleanups_caller_depth(const struct draft *draft, struct site site, uintptr_t stack_pointer)
{
    if (draft->recorder->scratch || !draft->recorder->stack->has_cleanups)
        return draft->depth;
    for (uint32_t depth = draft->depth; depth > 1; depth--) {
        const struct frame *callee = recorder_top(draft->recorder, depth);
        const struct frame *pusher = callee - 1;
        if ((pusher->state & (FRAME_CLEANS_UP | FRAME_LEAVING)) != FRAME_CLEANS_UP)
            continue;
        uintptr_t pushed_at = pusher->cleanups.stack_pointer;
        /* Past the functions that were inlined into the pusher. */
        while (callee->stack_pointer >= pushed_at && callee < draft_top(draft))
            callee++;
        bool inlined_handler = stack_pointer == pushed_at;
        if (callee->stack_pointer < pushed_at &&
            (inlined_handler || (callee->site.call_return != site.call_return &&
                                 code_is_called_at(pushed_at, site, stack_pointer))))
            return depth - 1;
    }
    return draft->depth;
}
