/* An open set follows a stack that changed since it was last asked. */
#include "analyzer/rebuild/open_set.h"

#include "tests/unit/unit.h"

static struct open_frame frame_of(const void *frames, size_t height)
{
    return ((const struct open_frame *)frames)[height - 1];
}

static void follows_pops_pushes_and_other_threads(void **state G_GNUC_UNUSED)
{
    struct open_frame frames[] = {{.id = 1, .key = 7}, {.id = 2, .key = 500}};
    struct open_set set = {0};
    assert_true(open_set_has(&set, 1, 2, 500, frame_of, frames));
    assert_false(open_set_has(&set, 1, 1, 500, frame_of, frames));
    frames[1] = (struct open_frame){.id = 3, .key = 8};
    assert_true(open_set_has(&set, 1, 2, 8, frame_of, frames));
    assert_true(open_set_has(&set, 1, 2, 7, frame_of, frames));
    frames[0].key = 9;
    assert_false(open_set_has(&set, 2, 2, 7, frame_of, frames));
    open_set_clear(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_pops_pushes_and_other_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
