/* Check tests with both kinds of fixture, in two cases. */
#include "tests/suites/subject.h"

#include <check.h>
#include <signal.h>

START_TEST(passes)
{
    work();
}
END_TEST

START_TEST(fails)
{
    before_the_end();
    ck_abort();
}
END_TEST

START_TEST(crashes)
{
    before_the_end();
    raise(SIGSEGV);
}
END_TEST

START_TEST(starts)
{
    start_thread_and_child();
}
END_TEST

static Suite *not_a_test_fn(void)
{
    Suite *suite = suite_create("suite");
    TCase *first = tcase_create("first");
    TCase *second = tcase_create("second");
    tcase_add_unchecked_fixture(first, open_group, close_group);
    tcase_add_checked_fixture(first, open_one, close_one);
    tcase_add_test(first, passes);
    tcase_add_test(first, fails);
    if (!getenv("CK_FORK"))
        tcase_add_test(first, crashes);
    tcase_add_test(second, starts);
    suite_add_tcase(suite, first);
    suite_add_tcase(suite, second);
    return suite;
}

int main(void)
{
    SRunner *runner = srunner_create(not_a_test_fn());
    srunner_run_all(runner, CK_SILENT);
    srunner_free(runner);
    return 0;
}
