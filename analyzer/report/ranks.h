/* Each function's time across the ranks of a job, and the rank that lags. */
#ifndef ANALYZER_REPORT_RANKS_H
#define ANALYZER_REPORT_RANKS_H

#include "analyzer/report/report.h"

/* With so many functions; 0 is all. */
bool ranks_print(const struct report *report, int rows, GError **error);

#endif
