/* The rules by which events become calls; docs/architecture.md has them as a table. */
#ifndef ANALYZER_REBUILD_RULES_H
#define ANALYZER_REBUILD_RULES_H

#include "analyzer/rebuild/machine.h"
#include "analyzer/rebuild/open_set.h"

struct rules {
    struct catalog *catalog;
    struct sink *sink;
    GPtrArray *threads; /* struct thread_state by id, NULL unless it is running */
    size_t live_threads;
    struct open_set open_functions;

    /* A source that may underflow is first read with no sink, to learn which
     * functions each thread started in. No tree is then ever re-rooted. */
    bool is_first_reading;
    GHashTable *first_stacks; /* by thread id, a GArray of adoptions, innermost first */
};

/* Begins the first reading, which may be empty. */
void rules_init(struct rules *rules, struct catalog *catalog);
void rules_begin_real_reading(struct rules *rules, struct sink *sink);
/* False if the event's thread has MACHINE_MAX_DEPTH frames open. */
bool rules_apply(struct rules *rules, const struct event *event);
void rules_clear(struct rules *rules);

#endif
