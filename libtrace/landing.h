/* Places that a program can jump back to: by longjmp, or by a switch of context. */
#ifndef LIBTRACE_LANDING_H
#define LIBTRACE_LANDING_H

#include "libtrace/recorder.h"

/* It is kept in unused parts of the jmp_buf or ucontext_t itself, and so is copied with it. */
struct landing {
    struct call_stack *stack; /* NULL: the thread had recorded nothing yet */
    uint32_t depth;
    uint32_t takeovers;
    uint32_t check; /* tells a landing from whatever else the buffer held */
};

/* Both are safe in a signal handler. */
struct landing landing_here(void);
void landing_arrive(struct landing landing);

/* Goes on on another stack. Inside upkeep. */
void landing_switch(struct recorder *recorder, struct call_stack *stack);

#endif
