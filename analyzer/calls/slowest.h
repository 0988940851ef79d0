/* Finds the longest calls of some functions, and a median call of each. */
#ifndef ANALYZER_CALLS_SLOWEST_H
#define ANALYZER_CALLS_SLOWEST_H

#include "analyzer/calls/call.h"
#include "analyzer/calls/trace_input.h"
#include "analyzer/report/correction.h"

/* Of a deeper stack, the outermost and the innermost so many frames are noted. */
enum {
    SLOW_FRAMES_EACH_END = 32
};

struct timed_call {
    struct call call;
    int64_t overhead_ns; /* the estimated part of its time that was spent in hooks */
    int64_t net_ns;      /* its time without gaps, as corrected */
};

struct slow_call {
    struct timed_call timed;
    /* The functions from the root to the call itself; one 0 stands for those left out. */
    uint32_t stack[2 * SLOW_FRAMES_EACH_END + 1];
    size_t stack_length;

    /* Of its function. The median call is within 3% of the median. */
    uint64_t calls;
    struct timed_call median;
};

/* At most `count` struct slow_call, the greatest net_ns first. NULL on an error. */
GArray *slowest_find(const struct trace_input *input, const struct correction *correction,
                     const GPtrArray *functions, size_t count, GError **error);

#endif
