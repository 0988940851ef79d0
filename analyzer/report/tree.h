/* Prints the tree of paths. */
#ifndef ANALYZER_REPORT_TREE_H
#define ANALYZER_REPORT_TREE_H

#include "analyzer/report/report.h"

bool tree_print(const struct report *report, double least_percent, bool inverted, GError **error);

/* Only the heaviest branches, in at most so many rows. A run of calls that just
 * pass their time on takes one. */
bool tree_print_hot_path(sqlite3 *database, const struct correction *correction, unsigned rows,
                         GError **error);

#endif
