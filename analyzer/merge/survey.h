/* The first look at the databases of a merge: what each holds, and which of them count. */
#ifndef ANALYZER_MERGE_SURVEY_H
#define ANALYZER_MERGE_SURVEY_H

#include "analyzer/store/query.h"

struct part {
    const char *name; /* as typed */
    char *uri;        /* of the database */

    /* From survey_parts. */
    GArray *recordings; /* int64_t, one for each of its traces */
    char *narrowing;
    int64_t start_realtime_ns, length_ns;
    int64_t rank; /* the least */
    int64_t max_depth, max_fanout, calls, paths;
};

void part_free(struct part *part);

/* Attaches the database as "part" and begins a transaction; and undoes both. */
bool part_attach(sqlite3 *database, const struct part *part, GError **error);
bool part_detach(sqlite3 *database, const struct part *part, GError **error);

/* Takes out the parts whose traces others hold, and orders the rest by rank and start.
 * Names those on stderr, and any that are left over from an earlier job. */
bool survey_parts(sqlite3 *database, GPtrArray *parts, GError **error);

#endif
