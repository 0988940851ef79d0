/* The one stack machine: turns a source's events into calls, by the rules in
 * docs/architecture.md, and notes their anomalies in the source's catalog. */
#ifndef ANALYZER_REBUILD_MACHINE_H
#define ANALYZER_REBUILD_MACHINE_H

#include "analyzer/rebuild/sink.h"

/* A trace with more open frames in one thread is refused. formats/census.h has the other limits. */
enum {
    MACHINE_MAX_DEPTH = 1 << 22
};

struct machine;

/* Begins a reading of the source. `scope` may be NULL, and is copied. */
struct machine *machine_new(struct source *source, const struct source_scope *scope,
                            struct sink *sink);
/* Does a bounded piece of work: at most about one chunk. False at the end, and on an
 * error, which it then sets. */
bool machine_step(struct machine *machine, GError **error);
/* From 0 to 1. */
double machine_progress(const struct machine *machine);
void machine_free(struct machine *machine);
typedef struct machine Machine;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Machine, machine_free)

/* All of the above. */
bool machine_run(struct source *source, const struct source_scope *scope, struct sink *sink,
                 GError **error);

#endif
