/* The state of the whole process. Everything here is safe in a signal handler. */
#ifndef LIBTRACE_PROCESS_H
#define LIBTRACE_PROCESS_H

#include "libtrace/kernel.h"
#include "libtrace/output.h"

/* Whatever a hook reaches must not go through the GOT: an ifunc resolver may call the
 * hook before the runtime is relocated. */
#define INTERNAL __attribute__((visibility("hidden")))
#define EXPORTED __attribute__((visibility("default")))

enum {
    BUFFER_SIZES = 4
};

/* What belongs to one image. The kernel zeroes this page in every forked child. */
struct process_page {
    /* A recorder may take the fast path while its own gate equals this. 0 before the
     * first record; changed to send every thread through the slow path once. */
    uint64_t gate;
    char rest_of_cache_line[56];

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
    uint64_t last_gate;
    bool told_of_loss;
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

static inline uint64_t process_ticks(void)
{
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

/* Says once, and notes in the header, why calls are being lost. */
void process_report_loss(long error);

/* Gives the process its image, if it has none. */
void process_begin_image(uint32_t creator_stream);

/* Clears the page, as the kernel does for a forked child. */
void process_forget_image(void);

/* Returns the new image's id. */
uint32_t process_write_image(uint32_t parent_image, uint32_t creator_stream);

#endif
