/* Finds a trace's tests, and fills their tables. That takes a second reading, which a trace
 * with no tests is spared. */
#ifndef ANALYZER_SUITES_SUITES_H
#define ANALYZER_SUITES_SUITES_H

#include "analyzer/store/analysis.h"

/* After the first reading, once the functions have their names. */
bool suites_store(const struct analysis *analysis, struct source *source, struct symbols *symbols,
                  sqlite3 *database, GError **error);

#endif
