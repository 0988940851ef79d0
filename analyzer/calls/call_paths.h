/* Sums by path what ran within one call, or beside it. */
#ifndef ANALYZER_CALLS_CALL_PATHS_H
#define ANALYZER_CALLS_CALL_PATHS_H

#include "analyzer/calls/call.h"
#include "analyzer/calls/trace_input.h"
#include "analyzer/report/correction.h"

struct call_path {
    uint32_t thread, function;
    int64_t calls, total_ns, self_ns;
    int64_t total_overhead_ns, overhead_ns; /* the hooks' estimated parts of those, as recorded */
    struct call_path *parent, *first_child, *next_sibling;
};

/* Each gives an array of struct call_path, parents before children, or NULL on an error. */

/* The first path is the call itself. The times are corrected. */
GArray *call_paths_within(const struct trace_input *input, const struct correction *correction,
                          const struct call *call, GError **error);
/* What the other threads ran from its start to its end. */
GArray *call_paths_beside(const struct trace_input *input, const struct call *call, GError **error);

/* NULL if there is none; `parent` may be NULL. */
const struct call_path *call_path_child(const struct call_path *parent, uint32_t function);

#endif
