/* The one routine by which databases merge. */
#ifndef ANALYZER_MERGE_MERGE_H
#define ANALYZER_MERGE_MERGE_H

#include "analyzer/analysis/analysis.h"
#include "analyzer/merge/survey.h"

/* For a database_filler. `parts` holds struct part, and loses the repeats. Of `analysis`,
 * the caps hold for the whole. One part is open at a time. */
bool merge_parts(sqlite3 *database, GPtrArray *parts, const struct analysis *analysis,
                 GError **error);

#endif
