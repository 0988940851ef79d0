/* The runs that are compared: opened, narrowed alike, and their functions matched. */
#ifndef ANALYZER_DIFF_COMPARISON_H
#define ANALYZER_DIFF_COMPARISON_H

#include "analyzer/diff/matching.h"
#include "analyzer/report/report.h"

typedef struct comparison {
    struct report *runs; /* the old side, then the new; each with its correction installed */
    size_t old_count, count;
    struct matching *matching;
} Comparison;

/* `paths` are traces or databases, the first `old_count` of them old. `options` is a report that
 * has taken the command's options and is never opened itself. */
bool comparison_open(struct comparison *comparison, const struct report *options,
                     char *const *paths, size_t old_count, size_t count, bool raw, GError **error);

void comparison_clear(struct comparison *comparison);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, comparison_clear)

#endif
