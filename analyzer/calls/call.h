/* One call, as a row of all_calls. */
#ifndef ANALYZER_CALLS_CALL_H
#define ANALYZER_CALLS_CALL_H

#include "analyzer/rebuild/sink.h"

#include <string.h>

/* UNKNOWN stands for NULL. duration_ns is by the wall clock, and includes gap_ns. */
struct call {
    int64_t id, thread_id, parent_id, function_id, depth;
    int64_t start_ns, duration_ns, gap_ns, self_ns;
    int64_t ended; /* enum ended */
};

/* Its fields by number. */
enum call_column {
    CALL_ID,
    CALL_THREAD,
    CALL_PARENT,
    CALL_FUNCTION,
    CALL_DEPTH,
    CALL_START,
    CALL_DURATION,
    CALL_GAP,
    CALL_SELF,
    CALL_ENDED,
    CALL_COLUMNS,
};

static inline int64_t call_column(const struct call *call, enum call_column column)
{
    int64_t value = 0;
    memcpy(&value, (const char *)call + column * sizeof value, sizeof value);
    return value;
}

/* From the arguments of a sink's `leave`. */
static inline struct call call_of_frame(const struct catalog *catalog, const struct stack *stack,
                                        const struct frame *frame, const struct frame *parent,
                                        int64_t busy_ns, enum ended ended)
{
    int64_t gap_ns = frame_gap_ns(stack, frame);
    return (struct call){
        .id = (int64_t)frame->id,
        .thread_id = stack->thread->id,
        .parent_id = parent->id ? (int64_t)parent->id : UNKNOWN,
        .function_id = catalog_site(catalog, frame->site)->function,
        .depth = (int64_t)stack_height(stack, parent),
        .start_ns = frame->start_ns,
        .duration_ns = busy_ns + gap_ns,
        .gap_ns = gap_ns,
        .self_ns = busy_ns - frame->children_ns,
        .ended = ended,
    };
}

/* In a listing, a mark or a value stands among the calls as one that takes no time, so that it is
 * cut and folded with them. Its function is minus its label's quark. */
enum {
    CALL_ID_OF_MARK = -1,
    CALL_ID_OF_VALUE = -2 /* the value is in parent_id */
};

static inline const char *call_mark_label(const struct call *call)
{
    return call->function_id < 0 ? g_quark_to_string((GQuark)-call->function_id) : NULL;
}

static inline int64_t call_busy_ns(const struct call *call)
{
    return call->duration_ns - call->gap_ns;
}

static inline int64_t call_end_ns(const struct call *call)
{
    return call->start_ns + call->duration_ns;
}

#endif
