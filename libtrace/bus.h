/* Keeps a truncated trace from killing the program with SIGBUS. Safe in a signal handler. */
#ifndef LIBTRACE_BUS_H
#define LIBTRACE_BUS_H

#include "libtrace/kernel.h"

#include <signal.h>

/* Before the calling thread first touches the file's mappings. */
void bus_guard_thread(void);

/* The next program is to inherit SIGBUS blocked or ignored, if this one believes that it is. */
void bus_before_exec(void);
void bus_after_failed_exec(void);

/* The guard was set up by a vfork child, and so for that child alone. */
void bus_forget_guard(void);

/* After the program has set an action for SIGBUS: the guard takes its place, and stands in for it.
 */
void bus_adopt_action(void);

/* The action that the program believes SIGBUS to have, if `handler` is the guard. */
const struct kernel_action *bus_hidden_action(sighandler_t handler);

/* Takes SIGBUS out of a mask that blocks faults wholesale. Returns whether it did. */
bool bus_spare(sigset_t *mask);

#endif
