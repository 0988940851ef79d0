/* Prints the chosen tests as a runner takes them. */
#ifndef ANALYZER_REACH_FILTERS_H
#define ANALYZER_REACH_FILTERS_H

#include "analyzer/reach/changes.h"

enum filter_format {
    FILTER_NAMES,
    FILTER_GTEST,
    FILTER_CTEST,
};

/* After changes_choose and test_reports_prepare. */
bool filters_print(sqlite3 *database, struct choice choice, enum filter_format format,
                   GError **error);

#endif
