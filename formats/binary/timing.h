/* Works out the length of a tick and the cost of the hooks from a trace's samples of them. */
#ifndef FORMATS_BINARY_TIMING_H
#define FORMATS_BINARY_TIMING_H

#include "formats/binary/records.h"
#include "formats/catalog.h"

struct timing;

struct timing *timing_new(void);
void timing_free(struct timing *timing);
typedef struct timing Timing;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timing, timing_free)

void timing_add_pair(struct timing *timing, struct trace_clock_pair pair, bool is_checksummed);
void timing_add_cost(struct timing *timing, const struct trace_chunk *chunk);

/* The ticks of the earliest pair. */
uint64_t timing_start(const struct timing *timing);
struct tick_scale timing_scale(const struct timing *timing, bool ticks_are_ns);
struct hook_cost timing_hook_cost(struct timing *timing, const struct tick_scale *scale);

#endif
