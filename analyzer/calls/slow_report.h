/* Prints slow calls, each with its explanation. */
#ifndef ANALYZER_CALLS_SLOW_REPORT_H
#define ANALYZER_CALLS_SLOW_REPORT_H

#include "analyzer/calls/slowest.h"
#include "analyzer/report/table.h"

/* `calls` is from slowest_find. */
bool slow_report_print(const struct trace_input *input, const struct correction *correction,
                       const GArray *calls, enum table_format format, GError **error);

#endif
