/* Makes each thread follow the orders: to record, or to be quiet and only keep its shadow stack. */
#ifndef LIBTRACE_STEERING_H
#define LIBTRACE_STEERING_H

#include "libtrace/thread.h"

/* Whether the thread has followed every order so far. Safe in a signal handler. */
static inline bool steering_is_current(const struct thread *thread)
{
    return thread->orders_followed ==
           __atomic_load_n(&process.output.header->control.orders.count, __ATOMIC_ACQUIRE) +
               __atomic_load_n(&process.orders.count, __ATOMIC_ACQUIRE);
}

/* Inside upkeep, before anything else is recorded. */
void steering_follow(struct recorder *recorder);

/* A thread's new name may put it on the list or take it off. */
void steering_note_name(void);

/* Undoes trace_thread_add and trace_thread_remove for a tid that may be given out again. */
void steering_forget_thread(int32_t tid);

#endif
