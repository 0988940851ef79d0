/* A key table finds what was added, which never moves. */
#include "analyzer/rebuild/key_table.h"

#include "tests/unit/unit.h"

static void an_empty_table_finds_nothing(void **state G_GNUC_UNUSED)
{
    struct key_table table;
    key_table_init(&table);
    assert_null(key_table_find(&table, 0));
    key_table_clear(&table);
}

static void things_stay_in_place_as_it_grows(void **state G_GNUC_UNUSED)
{
    struct key_table table;
    key_table_init(&table);
    for (uint32_t i = 0; i < 5000; i++) {
        const uint64_t *thing = key_table_add(&table, key_of_pair(i, i % 3), 2 * sizeof *thing);
        assert_int_equal(thing[1], 0);
    }
    for (uint32_t i = 0; i < 5000; i++) {
        assert_ptr_equal(key_table_find(&table, key_of_pair(i, i % 3)), table.things->pdata[i]);
        assert_null(key_table_find(&table, key_of_pair(i, 3)));
    }
    key_table_clear(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_table_finds_nothing),
        cmocka_unit_test(things_stay_in_place_as_it_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
