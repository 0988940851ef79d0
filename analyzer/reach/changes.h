/* Chooses the tests that a diff may affect. */
#ifndef ANALYZER_REACH_CHANGES_H
#define ANALYZER_REACH_CHANGES_H

#include "analyzer/store/query.h"

struct choice {
    bool is_everything; /* tests that the trace does not know included */
    bool may_add_tests; /* under names that the diff does not show */
};

/* Fills temp.chosen with ids, and temp.added with the names of the tests that the diff adds.
 * Says on stderr what it could not place. `files` is from diff_read. */
struct choice changes_choose(sqlite3 *database, const GPtrArray *files, GError **error);

#endif
