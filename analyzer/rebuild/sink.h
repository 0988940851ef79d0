/* A sink receives the calls that the stack machine rebuilds. */
#ifndef ANALYZER_REBUILD_SINK_H
#define ANALYZER_REBUILD_SINK_H

#include "formats/source.h"

/* A thread's further begins are not counted: they are a loop that lacks its end. */
#define MOST_OPEN_PROBES 10000

enum frame_origin {
    FRAME_ENTERED,
    FRAME_ADOPTED,   /* known from its leave alone: open since the thread's first record */
    FRAME_INHERITED, /* open when recording began or resumed: it adds time but no call */
};

/* An open call. A sink may keep more after it: see sink_type.frame_bytes. Frames
 * move when the stack grows, so a pointer to one lasts only for one callback. */
struct frame {
    int64_t start_ns;
    int64_t gap_before_ns; /* the stack's gap_ns when it began */
    int64_t children_ns;   /* its ended children, gaps aside */
    uint64_t children;
    uint64_t id;
    uint32_t site;
    uint16_t hop;    /* 0, or its place in a chain of tail calls: see TRACE_FLAT_HOP */
    uint16_t origin; /* enum frame_origin */
};

/* One thread's open calls, on a bottom frame that stands for the thread and has id 0. */
struct stack {
    struct thread *thread;
    int64_t gap_ns; /* all of its gaps so far */
    void *data;     /* the sink's */
    struct frame *bottom;
    struct frame *top; /* out of date during `enter` and `leave`, which get their frame */
    struct frame *last;
    size_t frame_bytes;
};

struct sink {
    const struct sink_type *type;
};

/* Any callback may be NULL. */
struct sink_type {
    size_t frame_bytes; /* of a struct that starts with a struct frame; the rest starts unset */
    void (*begin)(struct sink *sink, struct stack *stack, int64_t at_ns);
    void (*enter)(struct sink *sink, struct stack *stack, struct frame *frame,
                  struct frame *parent);
    /* `busy_ns` leaves gaps out. The parent's sums do not hold this call yet. */
    void (*leave)(struct sink *sink, struct stack *stack, struct frame *frame, struct frame *parent,
                  int64_t busy_ns, enum ended ended);
    /* Comes before the stack's gap_ns grows by it. */
    void (*gap)(struct sink *sink, struct stack *stack, int64_t start_ns, int64_t length_ns);
    /* A leave of this function matched none of the open frames. */
    void (*stray)(struct sink *sink, struct stack *stack, uint32_t function, int64_t at_ns);
    /* It came while the top frame was running. */
    void (*note)(struct sink *sink, struct stack *stack, const struct note *note, int64_t at_ns);
    /* Narrowing hid a call; its time, hooks and all, is the top frame's. */
    void (*hidden)(struct sink *sink, struct stack *stack);
    /* The thread is over: the frames still open are about to be left. */
    void (*closing)(struct sink *sink, struct stack *stack, enum ended ended, int64_t at_ns);
    /* And now they have been. Also comes, with frames open, if the machine is freed early. */
    void (*end)(struct sink *sink, struct stack *stack, int64_t at_ns);
    /* stack_run_records compiled for this type, where speed calls for it. */
    void (*run_records)(struct sink *sink, struct stack *stack, struct record_run *run);
};

/* How many frames are open up to and including this one. A call's depth is one less. */
static inline size_t stack_height(const struct stack *stack, const struct frame *frame)
{
    return (size_t)((const char *)frame - (const char *)stack->bottom) / stack->frame_bytes;
}

static inline struct frame *stack_frame(const struct stack *stack, size_t height)
{
    return (struct frame *)((char *)stack->bottom + height * stack->frame_bytes);
}

/* A deep recursion's calls may together pass 64 bits. Only differences of such sums are kept,
 * and those come out right if the sums wrap round. */
static inline void add_wrapping(int64_t *sum, int64_t more)
{
    *sum = (int64_t)((uint64_t)*sum + (uint64_t)more);
}

static inline void subtract_wrapping(int64_t *sum, int64_t less)
{
    *sum = (int64_t)((uint64_t)*sum - (uint64_t)less);
}

/* What the hooks add to the time of some calls. Their own fall partly inside them and partly
 * in their callers, and their descendants' fall wholly inside. */
static inline int64_t hook_cost_within_ns(const struct hook_cost *cost, int64_t calls,
                                          int64_t descendants)
{
    double overhead_ns = (double)calls * cost->inside_ns +
                         (double)descendants * (cost->inside_ns + cost->outside_ns);
    return (int64_t)MIN(overhead_ns + 0.5, (double)SOURCE_MAX_NS);
}

/* The gaps within a frame so far. Its wall-clock duration is this plus `busy_ns`. */
static inline int64_t frame_gap_ns(const struct stack *stack, const struct frame *frame)
{
    return stack->gap_ns - frame->gap_before_ns;
}

#endif
