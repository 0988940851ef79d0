/* Errors carry the code that decides the exit status, and name their cause. */
#include "formats/error.h"
#include "tests/unit/unit.h"

#include <errno.h>

static void wrong_usage_has_its_own_code(void **state G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    assert_false(error_usage(&error, "no option %s", "--frob"));
    assert_int_equal(error->code, ERROR_USAGE);
    assert_string_equal(error->message, "no option --frob");
}

static void system_error_names_file_action_and_cause(void **state G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    errno = ENOENT;
    assert_false(error_system(&error, "trace.bin", "open"));
    assert_int_equal(error->code, ERROR_FAILED);
    assert_string_equal(error->message, "trace.bin: cannot open: No such file or directory");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(wrong_usage_has_its_own_code),
        cmocka_unit_test(system_error_names_file_action_and_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
