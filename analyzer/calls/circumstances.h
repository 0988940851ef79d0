/* What the notes tell of one call: its marks and values, its time off the CPU, and who held the
 * lock that it waited for. */
#ifndef ANALYZER_CALLS_CIRCUMSTANCES_H
#define ANALYZER_CALLS_CIRCUMSTANCES_H

#include "analyzer/calls/call.h"
#include "analyzer/calls/trace_input.h"

typedef struct circumstances {
    /* As in "request = 17, cache miss": the call's own first. NULL if there are none. */
    char *marks;
    bool has_states;
    int64_t state_ns[TRACE_STATES]; /* gaps aside */
    /* Of its longest wait for a mutex that was taken. */
    int64_t holder_tid; /* 0 if there was none */
    int64_t wait_start_ns, wait_ns, wait_gap_ns;
    uint32_t wait_function;
} Circumstances;

/* Errors stick. */
void circumstances_find(struct circumstances *found, const struct trace_input *input,
                        const struct call *call, GError **error);
void circumstances_clear(struct circumstances *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Circumstances, circumstances_clear)

#endif
