/* A cursor never reads past its end, and remembers that it tried. */
#include "formats/cursor.h"

#include "tests/unit/unit.h"

static void reads_varints(void **state G_GNUC_UNUSED)
{
    static const uint8_t bytes[] = {0x7f, 0x80, 0x01, 0x80};
    struct cursor cursor = {bytes, bytes + sizeof bytes, false};
    assert_int_equal(cursor_varint(&cursor), 127);
    assert_int_equal(cursor_varint(&cursor), 128);
    assert_false(cursor.failed);
    cursor_varint(&cursor);
    assert_true(cursor.failed);
}

static void takes_no_more_than_is_left(void **state G_GNUC_UNUSED)
{
    static const uint8_t bytes[3];
    struct cursor cursor = {bytes, bytes + sizeof bytes, false};
    struct cursor part = cursor_take(&cursor, 2);
    assert_int_equal(cursor_left(&part), 2);
    part = cursor_take(&cursor, UINT64_MAX);
    assert_true(part.failed && cursor.failed);
    assert_int_equal(cursor_left(&part), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_varints),
        cmocka_unit_test(takes_no_more_than_is_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
