/* Tells an exit hook that is followed by a return from one that is followed by a tail call, as
 * clang's musttail makes it. */
#ifndef LIBTRACE_EXITS_H
#define LIBTRACE_EXITS_H

#include "libtrace/process.h"

enum {
    EXITS_REMEMBERED = 8192
};

/* A cache of the hook's return addresses that are known to lead to a return. Each has a set of
 * two places, so that two hot exits cannot keep evicting each other. */
extern INTERNAL uintptr_t exits_plain[EXITS_REMEMBERED];

static inline uintptr_t *exits_place(uintptr_t hook_return)
{
    return &exits_plain[(hook_return >> 2) % EXITS_REMEMBERED & ~(uintptr_t)1];
}

static inline bool exits_is_plain(uintptr_t hook_return)
{
    const uintptr_t *set = exits_place(hook_return);
    return __builtin_expect(__atomic_load_n(&set[0], __ATOMIC_RELAXED) == hook_return, 1) ||
           __atomic_load_n(&set[1], __ATOMIC_RELAXED) == hook_return;
}

/* The exit hook's slow path. */
INTERNAL void exits_leave(uintptr_t function, uintptr_t call_return, uintptr_t hook_return,
                          uintptr_t stack_pointer);

/* Empties the cache, and so also faults its pages in. */
void exits_forget(void);

#endif
