/* Plays the kept calls, or all of the trace's, to the exporter of a timeline. */
#ifndef ANALYZER_EXPORT_TIMELINE_H
#define ANALYZER_EXPORT_TIMELINE_H

#include "analyzer/report/report.h"
#include "formats/export/export.h"

/* The marks of the report's threads and window, as struct export_mark by thread and time.
 * Their labels last as long as the array. Errors stick. */
GArray *timeline_load_marks(struct report *report, GError **error);

/* The kept calls are those of a report that is narrowed already. Errors stick in export->error. */
void timeline_play(struct report *report, bool has_all_calls, const GArray *marks,
                   const struct export_format *format, struct export *export);

#endif
