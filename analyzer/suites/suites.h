/* Finds a trace's tests, and fills their tables. That takes a second reading, which a trace
 * with no tests is spared. */
#ifndef ANALYZER_SUITES_SUITES_H
#define ANALYZER_SUITES_SUITES_H

#include "analyzer/rebuild/profile.h"
#include "analyzer/select/selection.h"
#include "analyzer/suites/globs.h"

/* Any of the pointers may be NULL. */
struct suites_options {
    struct caps caps;
    const struct test_globs *globs;
    struct selection *selection;
    sqlite3 *earlier; /* an analysis of the same trace */
    bool is_quiet;    /* it shows no progress */
};

/* After the first reading, once the functions have their names. */
bool suites_store(const struct suites_options *options, struct source *source,
                  struct symbols *symbols, sqlite3 *database, GError **error);

#endif
