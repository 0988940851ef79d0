/* Puts one offline page together from its sources and the data of one run, or of several. */
#ifndef ANALYZER_PAGE_PAGE_H
#define ANALYZER_PAGE_PAGE_H

#include "analyzer/report/report.h"

/* The page of one run; or, if `old_count` is not 0, a differential flame graph of that many old
 * runs and the rest. `raw` is how its switch stands at first. `path` is as for output_file_open. */
bool page_write(const char *path, const struct report *runs, size_t old_count, size_t count,
                bool raw, GError **error);

#endif
