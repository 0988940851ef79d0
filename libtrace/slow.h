/* What the hooks call when the fast path will not do; see events.h for the arguments. */
#ifndef LIBTRACE_SLOW_H
#define LIBTRACE_SLOW_H

#include "libtrace/fast.h"

INTERNAL void slow_enter(uintptr_t function, uintptr_t call_return, uintptr_t hook_return,
                         uintptr_t stack_pointer);
INTERNAL void slow_leave(enum frame_key by, uintptr_t key, uintptr_t address,
                         const struct tail_call *tail);

/* Records the calls that were made before libc had started. */
void slow_replay_early(void);

#endif
