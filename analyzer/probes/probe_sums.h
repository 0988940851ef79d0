/* One thread's probes: which are open, and their counts, times and counters. */
#ifndef ANALYZER_PROBES_PROBE_SUMS_H
#define ANALYZER_PROBES_PROBE_SUMS_H

#include "analyzer/probes/spans.h"
#include "analyzer/rebuild/sink.h"
#include "analyzer/store/rows.h"

struct probe_sums;

struct probe_sums *probe_sums_new(struct catalog *catalog, struct spans *spans, uint32_t thread);
/* A probe's begin or end, a count, a reading, or word of missed probes. */
void probe_sums_take(struct probe_sums *sums, const struct stack *stack, const struct note *note,
                     int64_t at_ns);
/* Ends the probes that are still open. */
void probe_sums_close(struct probe_sums *sums, const struct stack *stack, int64_t at_ns);
void probe_sums_store(const struct probe_sums *sums, struct rows *probes, struct rows *counters);
void probe_sums_free(struct probe_sums *sums);

#endif
