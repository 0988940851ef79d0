/* Takes from a database the tables that the page carries, each within its limit. */
#ifndef ANALYZER_PAGE_TABLES_H
#define ANALYZER_PAGE_TABLES_H

#include "analyzer/report/report.h"

/* See pack.h. For a comparison, only what the flame graph needs. Errors stick. */
void tables_pack(const struct report *report, bool is_comparison, GString *pack, GError **error);

#endif
