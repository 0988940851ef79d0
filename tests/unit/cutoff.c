/* A cutoff admits exactly the greatest so many numbers. */
#include "analyzer/rebuild/cutoff.h"

#include "tests/unit/unit.h"

static void finds_the_greatest_of_scattered_numbers(void **state G_GNUC_UNUSED)
{
    enum {
        COUNT = 1000
    };
    for (size_t wanted = 1; wanted <= COUNT; wanted += 111) {
        uint64_t numbers[COUNT];
        for (uint64_t i = 0; i < COUNT; i++)
            numbers[i] = (i * 7 % COUNT) << 50;
        assert_int_equal(cutoff_find(numbers, COUNT, wanted).value, (COUNT - wanted) << 50);
    }
}

static void admits_only_as_many_ties_as_are_wanted(void **state G_GNUC_UNUSED)
{
    uint64_t numbers[] = {5, 9, 5, 1, 5};
    struct cutoff cutoff = cutoff_find(numbers, G_N_ELEMENTS(numbers), 2);
    assert_true(cutoff_admits(&cutoff, 5));
    assert_false(cutoff_admits(&cutoff, 5));
    assert_true(cutoff_admits(&cutoff, 9));
    assert_false(cutoff_admits(&cutoff, 1));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(finds_the_greatest_of_scattered_numbers),
        cmocka_unit_test(admits_only_as_many_ties_as_are_wanted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
