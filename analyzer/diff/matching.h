/* Tells which functions of several runs, perhaps of different builds, are the same one.
 *
 * Equal signatures match; then, between the sides, equal names. A file only breaks ties, and a tie
 * that it cannot break matches nothing. Within a run, copies of one function count as one. */
#ifndef ANALYZER_DIFF_MATCHING_H
#define ANALYZER_DIFF_MATCHING_H

#include "analyzer/store/query.h"

enum side {
    SIDE_OLD,
    SIDE_NEW,
    SIDES,
};

/* One function across the runs, described as the new side has it if it does. */
struct match {
    size_t index; /* below matching_count */
    const char *name, *signature, *file;
    int64_t line;
    bool has_run[SIDES];
};

typedef struct matching Matching;

/* Of the `count` databases, the first `old_count` are the old side. It matches what ran in them. */
struct matching *matching_new(sqlite3 *const *databases, size_t old_count, size_t count,
                              GError **error);
void matching_free(struct matching *matching);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Matching, matching_free)

size_t matching_count(const struct matching *matching);
const struct match *matching_at(const struct matching *matching, size_t index);

/* By the place of a database, and a function's id there. NULL if it is not in function_stats. */
const struct match *matching_find(const struct matching *matching, size_t run, int64_t function_id);

#endif
