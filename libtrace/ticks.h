/* Which clock a trace uses, and how it relates to the system's. Safe in a signal handler. */
#ifndef LIBTRACE_TICKS_H
#define LIBTRACE_TICKS_H

#include "formats/binary/format.h"

#include <time.h>

/* The cycle counter if the kernel trusts it. */
enum trace_clock ticks_best_clock(void);
struct trace_clock_pair ticks_pair(enum trace_clock clock);
uint64_t ticks_now(enum trace_clock clock);
/* Takes a millisecond, to learn the clock's rate. */
uint64_t ticks_from_ns(enum trace_clock clock, uint64_t duration_ns);
/* One of the system's clocks, by system call. */
uint64_t ticks_system_ns(clockid_t clock);

static inline uint64_t ticks_timespec_ns(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

#endif
