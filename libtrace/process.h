/* The state of the whole process. Everything here is safe in a signal handler. */
#ifndef LIBTRACE_PROCESS_H
#define LIBTRACE_PROCESS_H

#include "libtrace/kernel.h"
#include "libtrace/output.h"

#include <linux/futex.h>

/* Whatever a hook reaches must not go through the GOT: an ifunc resolver may call the
 * hook before the runtime is relocated. */
#define INTERNAL __attribute__((visibility("hidden")))
#define EXPORTED __attribute__((visibility("default")))

enum {
    BUFFER_SIZES = 5,
    /* Any busy thread gets this one. The next is for one whose chunks define many slots. */
    BUFFER_BUSY_SIZE = 3,
};

/* What belongs to one image. The kernel zeroes this page in every forked child. */
struct process_page {
    /* A recorder may take the fast path while its own gate is that of the header's control. Both
     * are NULL before the first record, and then one is set: the second if there is a filter. */
    const struct trace_control *control;
    const struct trace_control *filtered_control;
    char rest_of_cache_line[48];

    uint32_t image; /* 0 until something is recorded */
    int32_t pid;
    uint64_t start_ticks;
    uint32_t lock;
    int32_t unloading; /* threads inside dlclose */
    bool timing_hooks;
    struct thread *threads; /* a ring, at the one that is likeliest to be gone */
    struct thread *free_threads;
    struct buffer *free_buffers[BUFFER_SIZES];
    struct creation *free_creations;
    char *arena;
    size_t arena_bytes;
} __attribute__((aligned(ARCH_PAGE_BYTES)));

enum process_status {
    PROCESS_NEW,
    PROCESS_STARTING,
    PROCESS_RECORDING,
    PROCESS_OFF,
    PROCESS_OUT_OF_MEMORY, /* calls are only counted */
};

/* What a forked child keeps. */
struct process {
    enum process_status status;
    enum trace_clock clock;
    uint32_t unloads; /* how many modules were unloaded */
    uint32_t last_image;
    uint64_t min_ticks;
    /* With --under or --depth each frame has a level, and those from 1 to the last are recorded. */
    uint32_t first_level; /* of a thread's first function: 0 with --under */
    uint32_t last_level;  /* 0 if there are no levels */
    const struct trace_filter *filter;
    struct trace_orders orders; /* the program's own */
    struct output output;
    struct settings settings;
    struct line message; /* under the lock */
};

extern INTERNAL struct process_page process_page;
extern INTERNAL struct process process;

static inline bool process_is_recording(void)
{
    return __atomic_load_n(&process.status, __ATOMIC_ACQUIRE) == PROCESS_RECORDING;
}

/* Opens the trace file if that is still to do and can be done yet. Returns the status. */
enum process_status process_start(void);

uint64_t process_monotonic_ticks(void);

/* The kernel clears the ticker's tid when that thread dies, which also changes the gate. */
static inline bool process_gate_is_sampled(uint64_t gate)
{
    return gate >> 32 & FUTEX_TID_MASK;
}

static inline uint64_t process_gate(void)
{
    return __atomic_load_n(&process.output.header->control.gate.word, __ATOMIC_ACQUIRE);
}

static inline uint32_t process_next_level(uint32_t caller_level, bool is_under)
{
    return caller_level ? caller_level + 1 : process.first_level | is_under;
}

static inline bool process_hides_level(uint32_t level)
{
    return process.last_level && level - 1 >= process.last_level;
}

static inline uint64_t process_ticks(void)
{
    if (process_gate_is_sampled(process_gate()))
        return __atomic_load_n(&process.output.header->control.sampled_ticks, __ATOMIC_RELAXED);
    return process.clock == TRACE_CLOCK_CYCLES ? arch_ticks() : process_monotonic_ticks();
}

void process_change_gate(void);

/* For calls that no chunk can count. */
static inline void process_count_lost(uint64_t calls)
{
    __atomic_add_fetch(&process.output.header->lost_calls, calls, __ATOMIC_RELAXED);
}

/* The rest need signals blocked. */

void process_lock(void);
void process_unlock(void);

/* Zeroed memory that is never given back. On NULL, recording has stopped. */
void *process_allocate(size_t bytes);

/* Gives the process its image, if it has none. */
void process_begin_image(uint32_t creator_stream);

/* Clears the page, as the kernel does for a forked child. */
void process_forget_image(void);

/* Returns the new image's id. */
uint32_t process_write_image(uint32_t parent_image, uint32_t creator_stream);

#endif
