/* The slow path of the hooks: every enter and leave that is not the common case. */
#ifndef LIBTRACE_EVENTS_H
#define LIBTRACE_EVENTS_H

#include "libtrace/draft.h"
#include "libtrace/fast.h"

void events_enter(uintptr_t function, uintptr_t call_return, uintptr_t hook_return,
                  uintptr_t stack_pointer);

/* `address` is in the function. With `tail`, it leaves by that jump and does not return. */
void events_leave(enum frame_key by, uintptr_t key, uintptr_t address,
                  const struct tail_call *tail);

/* Like draft_open, after ending a frame that tail-called the untraced code now running. */
bool events_open(struct draft *draft);

#endif
