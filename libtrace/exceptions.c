/* Follows exceptions. A personality routine calls _Unwind_SetIP just before each landing, for a
 * clean-up too. gcc runs exit hooks as clean-ups, and clang runs none. */
#include "libtrace/events.h"
#include "libtrace/real.h"

static void land(uintptr_t stack_pointer, bool only_cleans_up)
{
    struct draft draft;
    while (events_open(&draft)) {
        uint32_t depth = draft.depth;
        while (recorder_top(draft.recorder, depth)->stack_pointer < stack_pointer)
            depth--;
        draft_unwind(&draft, depth);
        /* The landing function and those inlined into it will not return, whatever hooks run. */
        for (struct frame *frame = draft_top(&draft);
             only_cleans_up && frame->stack_pointer == stack_pointer; frame--)
            frame->state |= FRAME_DOOMED;
        if (draft_close(&draft))
            return;
    }
}

EXPORTED void libtrace_before_landing(struct _Unwind_Context *context,
                                      __typeof__(&_Unwind_GetCFA) get_cfa,
                                      __typeof__(&_Unwind_GetGR) get_register);

/* The "CFA" is the landing function's stack pointer. The routine has just set the register that
 * selects a handler, to 0 for none. */
void libtrace_before_landing(struct _Unwind_Context *context, __typeof__(&_Unwind_GetCFA) get_cfa,
                             __typeof__(&_Unwind_GetGR) get_register)
{
    if (process_is_recording() && thread_local_state.recorder)
        land(get_cfa(context), get_register(context, __builtin_eh_return_data_regno(1)) == 0);
}

WRAPPER(void, _Unwind_SetIP, struct _Unwind_Context *context, _Unwind_Ptr address)
{
    const struct unwinder *unwinder = real_unwinder();
    libtrace_before_landing(context, unwinder->get_cfa, unwinder->get_register);
    unwinder->set_ip(context, address);
}
