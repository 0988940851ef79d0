/* Spools that share a file each give back their own records, in order. */
#include "formats/spool.h"

#include "tests/unit/unit.h"

static void keeps_spools_apart(void **state G_GNUC_UNUSED)
{
    const uint64_t counts[] = {0, 1, SPOOL_PIECE_BYTES, 3 * (uint64_t)SPOOL_PIECE_BYTES};
    struct spool spools[G_N_ELEMENTS(counts)] = {0};
    struct spool_file file = {0};
    for (uint64_t record = 0; record < counts[3]; record++) {
        for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
            if (record < counts[i])
                put_varint(spool_record(&spools[i], &file), record * i);
    }
    assert_true(file.is_open);

    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
        uint64_t record = 0;
        for (struct cursor records = {0}; spool_read(&spools[i], &file, &records); record++)
            assert_int_equal(cursor_varint(&records), record * i);
        assert_int_equal(record, counts[i]);
        spool_clear(&spools[i]);
    }
    GError *error = NULL;
    spool_file_close(&file, &error);
    assert_null(error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(keeps_spools_apart)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
