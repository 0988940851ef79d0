/* An open set follows a stack that changed since it was last asked. */
#include "analyzer/rebuild/open_set.h"

#include "tests/unit/unit.h"

static uint32_t site_of(const void *data G_GNUC_UNUSED, const struct frame *frame)
{
    return frame->site;
}

static void follows_pops_pushes_and_other_threads(void **state G_GNUC_UNUSED)
{
    struct thread threads[2] = {0};
    struct frame frames[] = {{0}, {.id = 1, .site = 7}, {.id = 2, .site = 500}};
    struct stack stack = {.thread = &threads[0], .bottom = frames, .frame_bytes = sizeof *frames};
    struct open_set set = {0};
    assert_true(open_set_has(&set, &stack, 2, 500, site_of, NULL));
    assert_false(open_set_has(&set, &stack, 1, 500, site_of, NULL));
    frames[2] = (struct frame){.id = 3, .site = 8};
    assert_true(open_set_has(&set, &stack, 2, 8, site_of, NULL));
    assert_true(open_set_has(&set, &stack, 2, 7, site_of, NULL));
    stack.thread = &threads[1];
    frames[1].site = 9;
    assert_false(open_set_has(&set, &stack, 2, 7, site_of, NULL));
    open_set_clear(&set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_pops_pushes_and_other_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
