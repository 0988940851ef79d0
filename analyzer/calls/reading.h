/* One pass of the machine over a source, narrowed if need be. */
#ifndef ANALYZER_CALLS_READING_H
#define ANALYZER_CALLS_READING_H

#include "analyzer/rebuild/narrow.h"

struct reading;

/* `narrowing` may be NULL. `scope` is what the source may leave out besides. */
struct reading *reading_new(struct source *source, const struct narrowing *narrowing,
                            struct source_scope scope, struct sink *sink);
/* As machine_step. */
bool reading_step(struct reading *reading, GError **error);
void reading_free(struct reading *reading);
typedef struct reading Reading;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reading, reading_free)

/* All of the above. Errors stick, as in query.h. */
bool reading_run(struct source *source, const struct narrowing *narrowing,
                 struct source_scope scope, struct sink *sink, GError **error);

#endif
