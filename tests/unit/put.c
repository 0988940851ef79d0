/* Numbers read as printf writes them, on both sides of every power of ten. */
#include "formats/put.h"

#include "tests/unit/unit.h"

#include <inttypes.h>

static void check_number(uint64_t value)
{
    g_autoptr(GString) text = g_string_new(NULL);
    put_end(text, put_digits_at(put_room(text, PUT_NUMBER_BYTES), value));
    put(text, " ");
    put_integer(text, (int64_t)-value);
    put(text, " ");
    put_microseconds(text, value);
    put(text, " ");
    put_milliseconds(text, value);
    g_autofree char *expected = g_strdup_printf(
        "%" PRIu64 " %" PRId64 " %" PRIu64 ".%03" PRIu64 " %" PRIu64 ".%06" PRIu64, value,
        (int64_t)-value, value / 1000, value % 1000, value / 1000000, value % 1000000);
    assert_string_equal(put_ended(text), expected);
}

static void writes_numbers(void **state G_GNUC_UNUSED)
{
    for (uint64_t value = 0; value < 2000; value++)
        check_number(value);
    for (uint64_t power = 1; power <= UINT64_MAX / 10; power *= 10) {
        check_number(10 * power - 1);
        check_number(10 * power);
        check_number(UINT64_MAX / power);
    }
    check_number((uint64_t)INT64_MIN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(writes_numbers)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
