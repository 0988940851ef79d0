/* Lists calls in the order in which they began, one thread after another, each
 * with its duration. Memory does not follow the length of the trace. */
#ifndef ANALYZER_CALLS_LISTING_H
#define ANALYZER_CALLS_LISTING_H

#include "analyzer/calls/call.h"
#include "analyzer/calls/trace_input.h"

/* Returns whether to go on. */
typedef bool listing_output(void *data, const struct call *call);

struct listing_request {
    int64_t min_ns; /* calls shorter than this, gaps aside, are left out */
    /* If not 0, only so many of each thread's last calls, and those that they ran
     * within. Threads that a signal killed then come first. */
    size_t last;
    bool with_marks; /* see call_mark_label */
    listing_output *output;
    void *data;
};

bool listing_run(const struct trace_input *input, const struct listing_request *request,
                 GError **error);

#endif
