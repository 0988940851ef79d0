/* The options that name tests where no framework is recognised. */
#ifndef ANALYZER_SUITES_GLOBS_H
#define ANALYZER_SUITES_GLOBS_H

#include "analyzer/store/query.h"

enum test_phase {
    TEST_SETUP,
    TEST_BODY,
    TEST_TEARDOWN,
    TEST_PHASES
};

/* Starts as all zero. */
typedef struct test_globs {
    char **of_phase[TEST_PHASES];
    bool are_remembered; /* from an earlier trace, so they need not match in this one */
} TestGlobs;

void test_globs_add_options(struct test_globs *globs, GOptionContext *options);
bool test_globs_are_empty(const struct test_globs *globs);

/* To and from the table meta. `database` may be NULL for loading. */
void test_globs_save(const struct test_globs *globs, sqlite3 *database, GError **error);
struct test_globs test_globs_load(sqlite3 *database);

void test_globs_clear(struct test_globs *globs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TestGlobs, test_globs_clear)

#endif
