/* Gives an export the database's sums: every path, or every function and call site. */
#ifndef ANALYZER_EXPORT_SUMS_H
#define ANALYZER_EXPORT_SUMS_H

#include "analyzer/report/report.h"
#include "formats/export/export.h"

/* The report's correction is installed. Errors stick in export->error. */
void sums_load_paths(struct report *report, struct export *export);
void sums_load_graph(struct report *report, struct export *export);

#endif
