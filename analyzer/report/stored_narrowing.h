/* Narrows a database whose trace is gone, as far as its paths allow that exactly. */
#ifndef ANALYZER_REPORT_STORED_NARROWING_H
#define ANALYZER_REPORT_STORED_NARROWING_H

#include "analyzer/report/report.h"

/* A database in memory with the sums, but no percentiles, lines of calls or single calls.
 * The report must have its catalog. */
sqlite3 *stored_narrowing_apply(struct report *report, GError **error);

#endif
