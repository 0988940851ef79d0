/* What the reports of single calls share. */
#ifndef ANALYZER_CALLS_CALL_REPORT_H
#define ANALYZER_CALLS_CALL_REPORT_H

#include "analyzer/calls/call.h"
#include "analyzer/calls/trace_input.h"
#include "analyzer/report/report.h"
#include "analyzer/report/table_stream.h"
#include "formats/text.h"

/* report_open, and then its trace; if that is gone, its kept calls, and says so. */
struct trace_input *call_report_open(struct report *report, const char *path, GError **error);

/* The columns of all_calls, with which a table of calls begins, and their cells. */
#define CALL_REPORT_COLUMNS \
    "id", "thread_id", "parent_id", "function_id", "name", "depth", "start_ns", "duration_ns", \
        "gap_ns", "self_ns", "ended"
void call_report_put(struct table_stream *stream, const struct trace_input *input,
                     const struct call *call);

/* "thread 4012 (worker)", and its process if there are several. Not yet printable. */
char *call_report_thread(const struct catalog *catalog, int64_t id);
/* A moment of that thread, in a form that --from takes. */
struct number_text call_report_moment(const struct catalog *catalog, int64_t thread_id,
                                      int64_t at_ns);
/* The same, written as put.h's numbers are. */
char *call_report_moment_at(char *at, const struct catalog *catalog, int64_t thread_id,
                            int64_t at_ns);

#endif
