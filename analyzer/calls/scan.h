/* Gives the calls of a trace that pass a filter, one by one in the order in which they end. */
#ifndef ANALYZER_CALLS_SCAN_H
#define ANALYZER_CALLS_SCAN_H

#include "analyzer/calls/call.h"
#include "analyzer/rebuild/narrow.h"

/* Both ends included. */
struct range {
    int64_t low, high;
};

struct call_filter {
    struct range ranges[CALL_COLUMNS];
    /* A byte for each id, set where it is ruled out. Ids past the end pass. May be NULL. */
    GByteArray *excluded_threads, *excluded_functions;
};

/* One that passes every call. */
struct call_filter call_filter_new(void);

struct scan;

/* Takes over the filter's arrays. `narrowing` may be NULL. */
struct scan *scan_new(struct source *source, const struct narrowing *narrowing,
                      const struct call_filter *filter);
/* NULL at the end, and on an error, which it then sets. Lasts until the next. */
const struct call *scan_next(struct scan *scan, GError **error);
void scan_free(struct scan *scan);

#endif
