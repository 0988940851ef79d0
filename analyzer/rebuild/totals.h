/* The sums that span all threads: by function and by call site. */
#ifndef ANALYZER_REBUILD_TOTALS_H
#define ANALYZER_REBUILD_TOTALS_H

#include "analyzer/rebuild/batch.h"
#include "analyzer/rebuild/key_table.h"

struct sums {
    int64_t calls, total_ns, self_ns, overhead_ns, total_overhead_ns;
};

static inline void sums_add(struct sums *sums, const struct sums *more)
{
    sums->calls += more->calls;
    add_wrapping(&sums->total_ns, more->total_ns);
    add_wrapping(&sums->self_ns, more->self_ns);
    add_wrapping(&sums->overhead_ns, more->overhead_ns);
    add_wrapping(&sums->total_overhead_ns, more->total_overhead_ns);
}

struct function_totals {
    uint64_t id;
    struct histogram histogram;
    int64_t max_at_ns;
    struct sums sums;
};

/* One caller's calls through one site. */
struct site_totals {
    uint64_t key; /* the caller (0 for a root) and the site */
    uint32_t caller;
    uint32_t callee;
    uint32_t pair; /* a small number that all sites of this caller and callee share */
    struct sums sums;
};

struct totals {
    struct key_table functions, sites, pairs;
};

void totals_init(struct totals *totals);
void totals_clear(struct totals *totals);

/* Each finds or adds. */
struct function_totals *totals_function(struct totals *totals, uint32_t function);
struct site_totals *totals_site(struct totals *totals, uint32_t caller, uint32_t site,
                                uint32_t callee);

void totals_count_extreme(struct function_totals *function, int64_t busy_ns, int64_t start_ns);

static inline void totals_count_call(struct function_totals *function, int64_t busy_ns,
                                     const int64_t *start_ns)
{
    if (RARELY(!histogram_covers(&function->histogram, busy_ns)))
        totals_count_extreme(function, busy_ns, *start_ns);
    else
        histogram_count(&function->histogram, busy_ns);
}

/* Nothing can be found or added afterwards. */
void totals_emit(struct totals *totals, struct batch *batch);

#endif
