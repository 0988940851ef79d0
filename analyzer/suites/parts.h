/* The sink that divides a trace into parts, and stores what ran in each. A part is an
 * outermost call that has a role in a test, or all the rest of one thread. */
#ifndef ANALYZER_SUITES_PARTS_H
#define ANALYZER_SUITES_PARTS_H

#include "analyzer/rebuild/narrow.h"
#include "analyzer/rebuild/profile.h"
#include "analyzer/suites/roles.h"

struct part {
    uint32_t id; /* from 1 */
    enum test_role role;
    const struct thread *thread;
    const struct site *site;  /* NULL for the rest of a thread */
    const struct part *outer; /* the body that it lies in, or NULL */
    int64_t start_ns, end_ns;
    enum ended ended;
    /* The part that started its thread or process, or an ancestor of that. Its owners own
     * this one, whatever role this has. */
    const struct part *leader;

    /* For whoever decides the owners. */
    uint32_t runner; /* the first ancestor of its process */
    bool is_common;  /* tests that do not own it may depend on it */
    enum test_phase phase;
    GPtrArray *owners; /* of struct test, or NULL */
};

struct parts;

/* Fills test_paths. It applies all of `narrowing` but the window,
 * so that hiding a test's own function does not hide the test. */
struct parts *parts_new(struct catalog *catalog, struct test_roles *roles, struct caps caps,
                        struct narrowing narrowing, sqlite3 *database, GError **error);
struct sink *parts_sink(struct parts *parts);
/* After the machine is freed: stores the last rows, and gives the parts by rising id. */
GPtrArray *parts_finish(struct parts *parts);

#endif
