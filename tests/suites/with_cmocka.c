/* cmocka tests that pass, fail, skip, crash and share functions. */
#include "tests/suites/subject.h"

#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#define FIXTURE(name, call, result) \
    static int name(void **state) \
    { \
        (void)state; \
        call(); \
        return result; \
    }
#define BODY(name, statements) \
    static void name(void **state) \
    { \
        (void)state; \
        statements; \
    }

FIXTURE(group_up, open_group, 0)
FIXTURE(group_down, close_group, 0)
FIXTURE(up, open_one, 0)
FIXTURE(down, close_one, 0)
FIXTURE(broken_up, before_the_end, -1)

BODY(passes, work())
BODY(fails, before_the_end(); fail())
BODY(skips, before_the_end(); skip())
BODY(crashes, before_the_end(); raise(SIGSEGV))
BODY(starts, start_thread_and_child())

int main(int argc, char **argv)
{
    const struct CMUnitTest first[] = {
        cmocka_unit_test_setup_teardown(passes, up, down),
        cmocka_unit_test_setup_teardown(fails, up, down),
        cmocka_unit_test(skips),
        cmocka_unit_test(crashes),
        {"not_set_up", passes, broken_up, down, NULL},
        {"passes_again", passes, NULL, NULL, NULL},
    };
    const struct CMUnitTest second[] = {cmocka_unit_test(starts)};
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    open_world();
    cmocka_run_group_tests(first, group_up, group_down);
    cmocka_run_group_tests(second, NULL, NULL);
    return 0;
}
