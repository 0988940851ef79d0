/* When a thread left the CPU and came back. Safe in a signal handler. */
#ifndef LIBTRACE_OFF_CPU_H
#define LIBTRACE_OFF_CPU_H

#include "libtrace/draft.h"

#include <linux/perf_event.h>

/* The ring into which the kernel writes one thread's context switches. */
struct switches {
    struct perf_event_mmap_page *ring; /* or NULL */
    uint32_t stream;                   /* whose it is: a forked child has no copy of the mapping */
    uint32_t pages;
    enum trace_state state;       /* as last recorded */
    uint64_t stated_chunk;        /* the last to have been told it */
    struct trace_clock_pair seen; /* before every switch that is still in the ring */
    uint64_t seen_cpu_ns;         /* the thread's CPU time then */
};

ALWAYS_INLINE bool off_cpu_has_news(const struct perf_event_mmap_page *ring)
{
    return __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE) != ring->data_tail;
}

/* NULL if the thread has none. */
struct perf_event_mmap_page *off_cpu_ring_of(const struct thread *thread);

/* Fixes the time of a draft. False if switches that came before it have yet to be recorded. */
bool off_cpu_stamp(struct draft *draft);

/* The rest need signals blocked. */

/* Moves the ring's switches into the chunk, which it leaves with room. Part of upkeep. */
void off_cpu_record(struct recorder *recorder);

/* Only the switches before a pause that the thread hears of late. They stay in the ring, since the
 * last of them may still hold when it resumes. */
void off_cpu_record_before(struct recorder *recorder, uint64_t ticks);

/* From when a chunk that begins in this upkeep must count, to have room for those. */
uint64_t off_cpu_chunk_start(const struct recorder *recorder);

void off_cpu_close(struct thread *thread);

/* As the process ends: writes each thread's CPU time, and the switches left in its ring. */
void off_cpu_write_threads(int32_t pid);

#endif
