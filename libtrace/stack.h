/* The shadow stack: the open calls of a thread or a fiber. */
#ifndef LIBTRACE_STACK_H
#define LIBTRACE_STACK_H

#include <stdbool.h>
#include <stdint.h>

struct site {
    uintptr_t function;
    uintptr_t call_return; /* where the function returns to */
    uintptr_t hook_return; /* where its enter hook returned to */
};

/* The low half of a frame's state; any bit sends its leave to the slow path. The high half is its
 * level (see struct process). */
enum frame_state {
    FRAME_HOP_MASK = 0xf,
    FRAME_LEAVING = 0x10,       /* it is making a tail call whose target has not been entered */
    FRAME_OVER_LEAVING = 0x20,  /* a signal handler on top of such a frame */
    FRAME_DOOMED = 0x40,        /* an exception is running its clean-ups */
    FRAME_CLEANS_UP = 0x80,     /* it is inside a pthread_cleanup_push */
    FRAME_FLOOR = 0x100,        /* not a call: what lies beneath the outermost one */
    FRAME_ENDS_CALLER = 0x8000, /* the hidden target of a recorded frame's tail call */
};

/* What it takes to undo an enter. */
struct enter_record {
    uint64_t end_id; /* the id that a call recorded right after it would get */
    uint64_t delta_ticks;
};

struct tail_call {
    uintptr_t target; /* 0 where the jump is indirect and its register is not known */
    uintptr_t jump_end;
    uint64_t ticks;
};

struct frame {
    struct site site;
    uintptr_t stack_pointer; /* at its enter hook */
    uint64_t start_ticks;
    uint64_t call_id; /* 0 until the trace has heard of it */
    uint64_t state;
    union {
        struct enter_record enter; /* with --min-time, until one of the others is set */
        struct tail_call tail;     /* when FRAME_LEAVING */
        struct {
            uintptr_t stack_pointer;
            uint64_t count;
        } cleanups; /* when FRAME_CLEANS_UP */
    };
};

static inline uint32_t frame_level(const struct frame *frame)
{
    return (uint32_t)(frame->state >> 32);
}

static inline uint64_t frame_level_state(uint32_t level)
{
    return (uint64_t)level << 32;
}

struct call_stack {
    struct frame *frames; /* frames[-1] is the floor */
    uint32_t capacity;
    uint32_t depth; /* while switched out; the recorder has it otherwise */
    uint64_t id;
    uint64_t turn;
    uint32_t image;     /* in which the ids hold */
    uint32_t takeovers; /* of recorders that were working on it */
    bool finished;
    bool has_cleanups;     /* or once had */
    bool must_state;       /* the trace lacks some of its changes */
    uint64_t stated_chunk; /* the last chunk to state it */
    uint64_t stated_bytes; /* how much its thread had written by then */
    /* Since the trace last heard: probes that it knows and that ended, and new ones still open. */
    uint32_t missed_ends, missed_begins;
};

/* Makes room for more than `depth` frames. The old array stays mapped, since an interrupted
 * hook may still store to it. Signals must be blocked. */
bool stack_grow(struct call_stack *stack, uint32_t depth);

/* Gives a stack a new life in the trace; its open frames count as inherited from `ticks` on. */
void stack_rename(struct call_stack *stack, uint64_t id, uint32_t image, uint64_t ticks);

uint64_t stack_new_fiber_id(void);

#endif
