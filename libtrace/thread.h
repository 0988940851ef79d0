/* A recording thread and its recorders. Signals must be blocked throughout. */
#ifndef LIBTRACE_THREAD_H
#define LIBTRACE_THREAD_H

#include "libtrace/counters.h"
#include "libtrace/off_cpu.h"

#include <pthread.h>

struct thread {
    struct thread *next; /* in the ring of threads, or among the free ones */
    struct thread *previous;
    pthread_t handle;
    int32_t pid;
    int32_t tid;
    uint32_t image;
    uint32_t process_image; /* differs from `image` in a vfork child */
    uint32_t stream;
    uint32_t next_sequence;
    uint32_t creator_stream;
    uint64_t created_ticks;
    uint64_t cpu_ns;
    char name[TRACE_THREAD_NAME_BYTES];
    bool watched;          /* its end will be noticed */
    bool saves_each_event; /* it is ending the process, and the file cannot be mapped */

    uint64_t upkeep_ticks; /* when the present upkeep began */
    uint64_t written_bytes;
    uint64_t lost_since_ticks; /* 0 unless calls are being lost */
    uint64_t retry_ticks;      /* when to try the file again */

    uint64_t orders_followed; /* their count when it last looked, or 0 */
    uint64_t paused_ticks;    /* their sum of pauses then */
    /* Where the trace left off, while the thread is quiet. */
    uint64_t heard_ticks;
    uint64_t heard_stack;
    struct switches switches;
    struct counters counters;

    /* What follows is kept for the next thread to use this struct. */
    struct recorder *recorder; /* the one in use */
    struct recorder *recorders;
    struct call_stack own_stack;
    void *signal_stack;
};

void thread_prepare_process(void);

/* Each returns the calling thread's new recorder, or NULL if memory ran out. */
struct recorder *thread_begin(uint64_t ticks);
struct recorder *thread_begin_in_child(struct recorder *inherited, uint64_t ticks);
struct recorder *thread_begin_in_vfork_child(const struct recorder *parent);

/* Writes out what a thread that is gone left, and keeps its memory for another. */
void thread_release(struct thread *thread);

/* Releases the threads that have ended since the last look. */
void thread_release_gone(void);

/* May call the program's calloc, so the recorder must be ready for hooks. */
void thread_watch_for_end(struct thread *thread);

/* Ends the open frames of a thread that is exiting. Signals need not be blocked. */
void thread_unwind(void *unused);

/* Fills in the name and CPU time: as last seen, or afresh if it is the calling thread. */
void thread_copy_description(const struct thread *thread, struct trace_chunk *chunk);
void thread_describe(struct thread *thread, struct trace_chunk *chunk);

/* Of the calling thread. */
void thread_read_name(struct thread *thread);
void thread_rename(pthread_t handle, const char *name);

/* ---- In recorders.c. ---- */

/* One that no hook is using. */
struct recorder *thread_spare_recorder(struct thread *thread);

/* Retires a busy recorder, and tells the interrupted hook how far it got. */
void thread_seal_recorder(struct recorder *recorder);

/* Goes on in `recorder` from where `previous` was sealed. */
void thread_use_recorder(struct recorder *recorder, const struct recorder *previous);

/* Points the recorder at a stack, with room for another frame. */
bool thread_use_stack(struct recorder *recorder, struct call_stack *stack, uint32_t depth);

void thread_abandon_buffer(struct recorder *recorder);

/* Frees the recorders whose hooks a jump has left for good. Signals need not be blocked. */
void thread_reclaim_recorders(struct thread *thread, const struct call_stack *stack,
                              uint32_t takeovers);

#endif
