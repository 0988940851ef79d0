/* Looks once at the code after each call of the exit hook. */
#include "libtrace/exits.h"

#include "libtrace/arch/code.h"
#include "libtrace/hooks.h"
#include "libtrace/slow.h"

uintptr_t exits_plain[EXITS_REMEMBERED];

static bool finds_tail_call(uintptr_t call_return, uintptr_t hook_return, uintptr_t stack_pointer,
                            struct tail_call *tail)
{
    /* A void function jumps to the hook, which then returns straight to the caller. So may the
     * host of an inlined function, just after that one's own exit. */
    return hook_return != call_return &&
           code_epilogue_jumps(hook_return, stack_pointer, call_return, tail) &&
           (!tail->target || code_follow_stubs(tail->target) != (uintptr_t)libtrace_exit);
}

static void remember(uintptr_t hook_return)
{
    uintptr_t *set = exits_place(hook_return);
    __atomic_store_n(&set[1], __atomic_load_n(&set[0], __ATOMIC_RELAXED), __ATOMIC_RELAXED);
    __atomic_store_n(&set[0], hook_return, __ATOMIC_RELAXED);
}

void exits_leave(uintptr_t function, uintptr_t call_return, uintptr_t hook_return,
                 uintptr_t stack_pointer)
{
    struct tail_call tail;
    bool jumps = false;
    if (process_is_recording() && !exits_is_plain(hook_return)) {
        jumps = finds_tail_call(call_return, hook_return, stack_pointer, &tail);
        if (!jumps)
            remember(hook_return);
    }
    slow_leave(BY_FUNCTION, function, function, jumps ? &tail : NULL);
}

void exits_forget(void)
{
    for (int i = 0; i < EXITS_REMEMBERED; i++)
        __atomic_store_n(&exits_plain[i], 0, __ATOMIC_RELAXED);
}
