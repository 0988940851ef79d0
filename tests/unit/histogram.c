/* A histogram keeps its extremes exactly, and percentiles within 2%. */
#include "analyzer/rebuild/histogram.h"

#include "tests/unit/unit.h"

static void add(struct histogram *histogram, int64_t duration_ns)
{
    if (!histogram_covers(histogram, duration_ns))
        histogram_widen(histogram, duration_ns);
    histogram_count(histogram, duration_ns);
}

static void each_duration_lies_in_its_bucket(void **state G_GNUC_UNUSED)
{
    for (int64_t duration_ns = 0; duration_ns < INT64_MAX / 4; duration_ns += duration_ns / 7 + 1) {
        uint32_t bucket = histogram_bucket(duration_ns);
        assert_in_range(duration_ns, histogram_bucket_start_ns(bucket),
                        histogram_bucket_start_ns(bucket + 1) - 1);
    }
}

static void widening_keeps_the_counts(void **state G_GNUC_UNUSED)
{
    struct histogram histogram = {0};
    add(&histogram, 1000);
    add(&histogram, 3);
    add(&histogram, 123456);
    assert_int_equal(histogram.min_ns, 3);
    assert_int_equal(histogram_max_ns(&histogram), 123456);
    assert_int_equal(histogram.counts[histogram_bucket(1000) - histogram.first_bucket], 1);
    histogram_clear(&histogram);
}

static void percentiles_are_close(void **state G_GNUC_UNUSED)
{
    struct histogram histogram = {0};
    for (int64_t i = 1000; i > 0; i--)
        add(&histogram, i * 1000);
    for (unsigned per_mille = 1; per_mille <= 1000; per_mille++)
        assert_in_range(histogram_percentile_ns(&histogram, per_mille), per_mille * 980,
                        per_mille * 1020);
    histogram_clear(&histogram);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_duration_lies_in_its_bucket),
        cmocka_unit_test(widening_keeps_the_counts),
        cmocka_unit_test(percentiles_are_close),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
