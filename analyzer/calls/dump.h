/* Prints the calls of a source as a text trace that reads back to the same trees. */
#ifndef ANALYZER_CALLS_DUMP_H
#define ANALYZER_CALLS_DUMP_H

#include "analyzer/rebuild/narrow.h"
#include "analyzer/symbols/symbols.h"

#include <stdio.h>

/* `narrowing` may be NULL. Stops early once `output` is in error. */
bool dump_source(struct source *source, struct symbols *symbols, const struct narrowing *narrowing,
                 FILE *output, GError **error);

#endif
