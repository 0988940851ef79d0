/* Sizes as users type them, and the guard on free space. */
#include "libtrace/space.h"
#include "libtrace/quantity.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/statfs.h>

#include <cmocka.h>

static void sizes_have_units(void **state)
{
    (void)state;
    uint64_t bytes = 0;
    assert_true(quantity_parse_size(" 1.5 GiB\r", &bytes));
    assert_int_equal(bytes, 3U << 29);
    assert_true(quantity_parse_size("64m", &bytes));
    assert_int_equal(bytes, 64 << 20);
    assert_true(quantity_parse_size("99999999999999999999999T", &bytes));
    assert_int_equal(bytes, INT64_MAX);
    assert_false(quantity_parse_size("1,5G", &bytes));
    assert_false(quantity_parse_size("-1G", &bytes));
    assert_false(quantity_parse_size(".M", &bytes));
}

/* Nothing is written: the room is only asked for. */
static void block_that_would_fill_the_disk_is_refused(void **state)
{
    (void)state;
    static struct trace_header header = {.end_offset = TRACE_HEADER_BYTES,
                                         .control.max_bytes = INT64_MAX};
    FILE *file = tmpfile();
    assert_non_null(file);
    struct statfs disk;
    assert_int_equal(fstatfs(fileno(file), &disk), 0);
    uint64_t nearly_all_bytes = (disk.f_bavail - 1) * (uint64_t)disk.f_frsize;
    assert_int_equal(
        space_reserve(&header, fileno(file), TRACE_BLOCK_CHUNK, nearly_all_bytes).offset,
        -TRACE_LOSS_DISK);
    assert_int_equal(space_reserve(&header, fileno(file), TRACE_BLOCK_CHUNK, 4096).offset,
                     TRACE_HEADER_BYTES);
    assert_int_equal(fclose(file), 0);
}

static void write_that_is_lapped_tears_the_ring(void **state)
{
    (void)state;
    static struct trace_header header = {.ring_bytes = 1 << 20, .end_offset = TRACE_HEADER_BYTES};
    struct space held_up[] = {space_reserve(&header, -1, TRACE_BLOCK_CHUNK, 4096),
                              space_reserve(&header, -1, TRACE_BLOCK_CHUNK, 4096)};
    while (!header.control.lap_ticks)
        space_finish(&header, -1, space_reserve(&header, -1, TRACE_BLOCK_CHUNK, 4096), 4096);
    space_finish(&header, -1, held_up[1], 4096);
    assert_int_equal(header.control.torn_place, 0);
    space_finish(&header, -1, held_up[0], 4096);
    assert_int_equal(header.control.torn_place, header.control.ring_place);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sizes_have_units),
        cmocka_unit_test(block_that_would_fill_the_disk_is_refused),
        cmocka_unit_test(write_that_is_lapped_tears_the_ring),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
