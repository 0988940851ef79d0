/* The main job for several files: traces, databases or both. */
#ifndef ANALYZER_MERGE_JOB_H
#define ANALYZER_MERGE_JOB_H

#include "analyzer/analysis/analysis.h"

/* `files` is NULL-ended, and `analysis` is without a trace. If any file cannot be read, each
 * such is named on stderr and nothing is written. */
bool job_to_file(const struct analysis *analysis, const char *const *files, const char *path,
                 GError **error);

#endif
