/* Totals by thread and by module. */
#ifndef ANALYZER_REPORT_TOTALS_H
#define ANALYZER_REPORT_TOTALS_H

#include "analyzer/report/report.h"

bool totals_print_threads(const struct report *report, GError **error);
/* With so many of each module's functions; 0 is all. */
bool totals_print_modules(const struct report *report, int functions, GError **error);

/* A sentence on the threads that were on the CPU for under half their lives, or NULL. */
char *totals_waiting_remark(sqlite3 *database, GError **error);

#endif
