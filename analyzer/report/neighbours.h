/* Who calls a function, and whom it calls, line by line. */
#ifndef ANALYZER_REPORT_NEIGHBOURS_H
#define ANALYZER_REPORT_NEIGHBOURS_H

#include "analyzer/report/report.h"

enum neighbours {
    NEIGHBOURS_CALLEES,
    NEIGHBOURS_CALLERS,
};

bool neighbours_print(struct report *report, const char *pattern, enum neighbours which,
                      GError **error);

#endif
