/* Narrows a database without its trace, as far as its paths allow that exactly. */
#ifndef ANALYZER_REPORT_STORED_NARROWING_H
#define ANALYZER_REPORT_STORED_NARROWING_H

#include "analyzer/report/report.h"

/* NULL if that is exact; or else why not, in words that "the trace" completes. */
const char *stored_narrowing_obstacle(const struct report *report, GError **error);

/* A database in memory with the sums, but no percentiles, lines of calls or single calls.
 * The report must have its catalog. */
sqlite3 *stored_narrowing_apply(struct report *report, GError **error);

#endif
