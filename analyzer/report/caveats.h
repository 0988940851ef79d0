/* The sentences that say how a trace falls short of every call, precisely timed. */
#ifndef ANALYZER_REPORT_CAVEATS_H
#define ANALYZER_REPORT_CAVEATS_H

#include "analyzer/store/query.h"

enum caveats_kind {
    CAVEATS_ALL,
    CAVEATS_OF_THE_BUILD,
    CAVEATS_OF_MISSING_CALLS,
};

/* Never NULL, and ends with one. Errors stick. */
char **caveats_list(sqlite3 *database, enum caveats_kind kind, GError **error);

#endif
