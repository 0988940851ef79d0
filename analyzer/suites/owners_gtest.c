/* Follows GoogleTest's order: the environments' SetUp; for each suite SetUpTestSuite, its tests
 * and TearDownTestSuite; the environments' TearDown. A test is created, set up, run unless that
 * failed or skipped it, torn down and destroyed. */
#include "analyzer/suites/gtest_names.h"
#include "analyzer/suites/owners.h"

struct program_run {
    struct owners *owners;
    struct test *test; /* between its creation and its end, or NULL */
    guint suite_first; /* among all tests */
    struct gtest_name suite;
    struct part *suite_setup;
    GPtrArray *outer_setups, *outer_teardowns;
};

static void end_suite(struct program_run *run)
{
    if (run->suite_setup)
        owners_share(run->owners->tests, run->suite_first, run->suite_setup, TEST_SETUP);
    run->suite_setup = NULL;
    run->suite_first = run->owners->tests->len;
}

static void begin_test(struct program_run *run, const struct part *part)
{
    struct owners *owners = run->owners;
    if (!owners->gtest_names)
        owners->gtest_names = gtest_names_new(owners->catalog, owners->symbols);
    struct gtest_name name = gtest_names_next(
        owners->gtest_names, catalog_function(owners->catalog, part->site->function));
    if (run->suite_first < owners->tests->len &&
        (name.suite != run->suite.suite || name.type != run->suite.type))
        end_suite(run);
    run->suite = name;
    run->test = owners_add_test(owners, "gtest", name.suite, name.name);
    run->test->gtest_filter = name.filter;
}

static void take_body(struct program_run *run, struct part *part, struct part *previous)
{
    if (!run->test || run->test->body) {
        begin_test(run, part);
        if (previous && g_ptr_array_remove(run->outer_setups, previous))
            owners_give(run->test, previous, TEST_SETUP);
    }
    owners_give(run->test, part, TEST_BODY);
}

static void take_part(struct program_run *run, struct part *part, struct part *previous)
{
    switch (part->role) {
    case TEST_ROLE_GTEST_CREATE:
        begin_test(run, part);
        owners_give(run->test, part, TEST_SETUP);
        break;
    case TEST_ROLE_GTEST_SETUP:
        if (run->test && !run->test->body)
            owners_give(run->test, part, TEST_SETUP);
        else
            g_ptr_array_add(run->outer_setups, part);
        break;
    case TEST_ROLE_GTEST_BODY:
        take_body(run, part, previous);
        break;
    case TEST_ROLE_GTEST_TEARDOWN:
    case TEST_ROLE_GTEST_DESTROY:
        if (run->test)
            owners_give(run->test, part, TEST_TEARDOWN);
        else
            g_ptr_array_add(run->outer_teardowns, part);
        if (part->role == TEST_ROLE_GTEST_DESTROY)
            run->test = NULL;
        break;
    case TEST_ROLE_GTEST_SUITE_SETUP:
        end_suite(run);
        run->suite_setup = part;
        break;
    case TEST_ROLE_GTEST_SUITE_TEARDOWN:
        owners_share(run->owners->tests, run->suite_first, part, TEST_TEARDOWN);
        end_suite(run);
        break;
    default:
        break;
    }
}

void owners_of_gtest(struct owners *owners, const GPtrArray *parts)
{
    g_autoptr(GPtrArray) setups = g_ptr_array_new();
    g_autoptr(GPtrArray) teardowns = g_ptr_array_new();
    guint first = owners->tests->len;
    struct program_run run = {.owners = owners,
                              .suite_first = first,
                              .outer_setups = setups,
                              .outer_teardowns = teardowns};
    for (guint i = 0; i < parts->len; i++)
        take_part(&run, parts->pdata[i], i > 0 ? parts->pdata[i - 1] : NULL);
    end_suite(&run);
    for (guint i = 0; i < setups->len; i++)
        owners_share(owners->tests, first, setups->pdata[i], TEST_SETUP);
    for (guint i = 0; i < teardowns->len; i++)
        owners_share(owners->tests, first, teardowns->pdata[i], TEST_TEARDOWN);
}
