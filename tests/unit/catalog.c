/* Adding a thing to a catalog again finds the first. */
#include "formats/catalog.h"

#include "tests/unit/unit.h"

static int open_catalog(void **state)
{
    *state = catalog_new();
    return 0;
}

static int close_catalog(void **state)
{
    catalog_free(*state);
    return 0;
}

static void functions_are_one_by_place(void **state)
{
    uint32_t module = catalog_add_module(*state, 77)->id;
    const struct function *first = catalog_add_function(*state, (struct place){module, 16}, 0);
    assert_ptr_equal(catalog_add_function(*state, (struct place){module, 16}, 0), first);
    assert_int_equal(catalog_add_function(*state, (struct place){module, 32}, 0)->id, 2);
}

static void threads_of_two_processes_stay_apart(void **state)
{
    uint32_t one = catalog_add_process(*state, 5, 1)->id;
    uint32_t other = catalog_add_process(*state, 5, 2)->id;
    assert_int_equal(catalog_add_thread(*state, one, 2)->id, 1);
    assert_int_equal(catalog_add_thread(*state, other, 2)->id, 2);
    assert_int_equal(catalog_add_thread(*state, one, 2)->id, 1);
}

static void like_anomalies_add_up_unless_muted(void **state)
{
    struct catalog *catalog = *state;
    catalog_note(catalog, ANOMALY_LOST, 0, 2, 10, "full");
    catalog_note(catalog, ANOMALY_LOST, 0, 3, 20, "full");
    catalog->muted = true;
    catalog_note(catalog, ANOMALY_LOST, 0, 4, 30, "full");
    assert_int_equal(catalog->anomalies->len, 1);
    assert_int_equal(((struct anomaly *)catalog->anomalies->pdata[0])->count, 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(functions_are_one_by_place, open_catalog, close_catalog),
        cmocka_unit_test_setup_teardown(threads_of_two_processes_stay_apart, open_catalog,
                                        close_catalog),
        cmocka_unit_test_setup_teardown(like_anomalies_add_up_unless_muted, open_catalog,
                                        close_catalog),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
