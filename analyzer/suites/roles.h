/* Which calls are the set-ups, bodies and tear-downs of tests. */
#ifndef ANALYZER_SUITES_ROLES_H
#define ANALYZER_SUITES_ROLES_H

#include "analyzer/suites/globs.h"
#include "analyzer/symbols/symbols.h"

enum test_role {
    TEST_ROLE_NONE,
    TEST_ROLE_CMOCKA, /* its place in its group tells more */
    TEST_ROLE_GTEST_CREATE,
    TEST_ROLE_GTEST_SETUP,
    TEST_ROLE_GTEST_BODY,
    TEST_ROLE_GTEST_TEARDOWN,
    TEST_ROLE_GTEST_DESTROY,
    TEST_ROLE_GTEST_SUITE_SETUP,
    TEST_ROLE_GTEST_SUITE_TEARDOWN,
    TEST_ROLE_CHECK_BODY,
    TEST_ROLE_CHECK_FIXTURE,
    TEST_ROLE_GLOB_SETUP, /* these three are in the order of enum test_phase */
    TEST_ROLE_GLOB_BODY,
    TEST_ROLE_GLOB_TEARDOWN,
};

#define CHECK_BODY_SUFFIX "_fn"

struct test_roles;

/* NULL if the trace can hold no test. The catalog's functions must have their names.
 * `check_bodies` has the ids of those that an earlier reading found to be Check's tests. */
struct test_roles *test_roles_new(struct catalog *catalog, struct symbols *symbols,
                                  const struct test_globs *globs, const GArray *check_bodies);
void test_roles_free(struct test_roles *roles);
typedef struct test_roles TestRoles;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestRoles, test_roles_free)

/* The role of a call through this site, unless it lies within a call that has one. */
enum test_role test_roles_of_site(struct test_roles *roles, const struct site *site);

#endif
