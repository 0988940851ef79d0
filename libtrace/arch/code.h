/* Reads the traced program's machine code. Safe in a signal handler. */
#ifndef LIBTRACE_ARCH_CODE_H
#define LIBTRACE_ARCH_CODE_H

#include "libtrace/stack.h"

enum {
    CODE_FENTRY_BYTES = 12
};

/* No other enter hook is called this early in its function. */
static inline bool code_is_from_pg(struct site site)
{
    return site.hook_return - site.function - 1 < CODE_FENTRY_BYTES;
}

/* Whether the code at `at` takes down a frame that returns to `call_return`, and then jumps.
 * If so, fills in all of `tail` but its time. */
bool code_epilogue_jumps(uintptr_t at, uintptr_t stack_pointer, uintptr_t call_return,
                         struct tail_call *tail);

/* The same for the one instruction at `at`, on x86-64. `registers` holds the general ones, by
 * number. */
bool code_is_jump(uintptr_t at, const uintptr_t *registers, struct tail_call *tail);

/* Where a call to this address arrives, past any PLT stubs. */
uintptr_t code_follow_stubs(uintptr_t address);

/* Whether a function may start by calling the same enter hook as `site`'s does, or is a PLT stub
 * that has yet to be bound. */
bool code_may_call_hook(uintptr_t function, struct site site);

/* Whether this is where signal handlers return to. */
bool code_is_signal_return(uintptr_t address);

/* Whether the function whose enter hook runs at `stack_pointer` was called with the other one. */
bool code_is_called_at(uintptr_t caller_stack_pointer, struct site site, uintptr_t stack_pointer);

#endif
