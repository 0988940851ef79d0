/* Runs one export, from an open report to its file. */
#ifndef ANALYZER_EXPORT_FEED_H
#define ANALYZER_EXPORT_FEED_H

#include "analyzer/report/report.h"
#include "formats/export/export.h"

struct feed_request {
    const struct export_format *format;
    char *output_path; /* NULL for standard output */
    gboolean all, corrected, signatures;
    int most_nodes;
};

/* The report is open, and not narrowed yet. */
bool feed_export(struct report *report, const struct feed_request *request, GError **error);

#endif
