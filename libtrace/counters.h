/* The perf events that probes read. Safe in a signal handler. */
#ifndef LIBTRACE_COUNTERS_H
#define LIBTRACE_COUNTERS_H

#include "libtrace/recorder.h"

enum {
    MOST_COUNTERS = 16
};

/* One thread's. */
struct counters {
    uint32_t stream; /* whose they are: a forked child finds its parent's here */
    uint32_t opened; /* sets, as in settings.counters */
    uint32_t failed;
    int descriptors[MOST_COUNTERS];
    uint64_t ids[MOST_COUNTERS];
};

/* Records a reading of each counter, and then the probe's begin or end. */
void counters_record_probe(enum trace_note kind, const char *name);

void counters_close(struct counters *counters);

#endif
