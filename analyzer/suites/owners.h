/* Decides which tests there were, and which parts each owns. */
#ifndef ANALYZER_SUITES_OWNERS_H
#define ANALYZER_SUITES_OWNERS_H

#include "analyzer/suites/parts.h"

struct test {
    uint32_t id;
    const char *framework, *suite, *name, *gtest_filter;
    const struct part *first; /* of its own parts */
    const struct part *body;  /* NULL if it never ran */
    int64_t start_ns, end_ns;
};

/* Fills tests, test_owners and test_common_parts. */
bool owners_store(GPtrArray *parts, struct catalog *catalog, struct symbols *symbols,
                  sqlite3 *database, GError **error);

/* ---- For the frameworks, which each get one thread's parts that have a role and no leader. */

struct owners {
    struct catalog *catalog;
    struct symbols *symbols;
    GPtrArray *tests;
    struct gtest_names *gtest_names; /* NULL until needed */
    GHashTable *groups;              /* by process id, a GPtrArray of its announced groups */
};

struct test *owners_add_test(struct owners *owners, const char *framework, const char *suite,
                             const char *name);
/* A part that is the test's alone, and so counts in its duration. */
void owners_give(struct test *test, struct part *part, enum test_phase phase);
/* Gives a part to the tests of `list` from index `first` on. */
void owners_share(const GPtrArray *list, guint first, struct part *part, enum test_phase phase);

void owners_of_cmocka(struct owners *owners, const GPtrArray *parts);
void owners_of_gtest(struct owners *owners, const GPtrArray *parts);
/* Check's and the globs' bodies; and then their fixtures, in a thread or a whole runner. */
void owners_of_plain_bodies(struct owners *owners, const GPtrArray *parts);
void owners_of_plain_fixtures(const struct owners *owners, const GPtrArray *parts);

#endif
