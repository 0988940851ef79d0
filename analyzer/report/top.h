/* Ranks functions. Errors stick. */
#ifndef ANALYZER_REPORT_TOP_H
#define ANALYZER_REPORT_TOP_H

#include "analyzer/report/report.h"

struct top_options {
    const char *sort; /* self, total, calls, p99 or max */
    int rows;         /* 0: all */
    gboolean split;   /* overloads and a template's instances each get a row */
};

enum top_grouping {
    TOP_SPLIT,
    TOP_FAMILIES,
    TOP_FAMILIES_NO_TOTALS, /* quicker, for a reader of self times and calls alone */
};

/* Once for a connection, after correction_install and before the next two. */
bool top_prepare(sqlite3 *database, enum top_grouping grouping, GError **error);
/* Once for each top_prepare. A family's percentiles, which only top_print measures, are NULL. */
sqlite3_stmt *top_query(sqlite3 *database, const struct top_options *options, GError **error);
/* False where the hooks' cost leaves it open which function leads. */
bool top_is_resolved(sqlite3 *database, GError **error);

bool top_print(const struct report *report, const struct top_options *options, GError **error);

#endif
