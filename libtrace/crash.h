/* Notices a signal that is about to kill the process. Signals must be blocked. */
#ifndef LIBTRACE_CRASH_H
#define LIBTRACE_CRASH_H

#include "libtrace/kernel.h"

/* The handler, which records the end and lets the signal strike, and an action that runs it. */
void crash_strike(int signal, siginfo_t *information, void *context);
struct kernel_action crash_action(void);

/* Handles each fatal signal that the program has left at its default. */
void crash_catch_signals(void);

/* Lets the handler run after a stack overflow, unless the thread has an alternate stack already.
 * *memory is NULL, or was set by an earlier call in a thread that is gone. */
void crash_give_signal_stack(void **memory);

#endif
