/* What `tranalyze tests` prints. */
#ifndef ANALYZER_REACH_REPORTS_H
#define ANALYZER_REACH_REPORTS_H

#include "analyzer/report/report.h"

/* Comes first. Fails if the database has no test. */
bool test_reports_prepare(const struct report *report, GError **error);

/* With `only_chosen`, after changes_choose. */
bool test_reports_list(const struct report *report, bool only_chosen, GError **error);
bool test_reports_show(struct report *report, const char *name, GError **error);
bool test_reports_reaching(struct report *report, const char *function, GError **error);
bool test_reports_unreached(struct report *report, GError **error);

#endif
