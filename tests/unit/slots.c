/* The table of slots, when every site hashes to its last place. */
#include "libtrace/slots.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

enum {
    PLACES = 16
};

static struct site next_site_of_last_place(uintptr_t *function)
{
    static struct slot empty[SLOTS_ENTRIES(PLACES)];
    struct site site = {.hook_return = 1};
    do
        site.function = ++*function;
    while (slots_probe(empty, PLACES - 1, site) != &empty[PLACES - 1]);
    return site;
}

static void probes_stay_within_the_entries(void **state)
{
    (void)state;
    struct slot entries[SLOTS_ENTRIES(PLACES)] = {0};
    uint32_t filled[PLACES / 2];
    struct slot_table table = {.entries = entries, .mask = PLACES - 1, .filled_entries = filled};
    uintptr_t function = 0;
    for (uint32_t i = 0; i < PLACES / 2; i++) {
        struct site site = next_site_of_last_place(&function);
        assert_ptr_equal(slots_insert(&table, site, i), &entries[PLACES - 1 + i]);
        assert_ptr_equal(slots_probe(entries, table.mask, site), &entries[PLACES - 1 + i]);
    }
    struct site absent = next_site_of_last_place(&function);
    assert_ptr_equal(slots_probe(entries, table.mask, absent), &entries[SLOTS_ENTRIES(PLACES) - 1]);
    /* The table is half full, so it starts again. */
    assert_ptr_equal(slots_insert(&table, absent, 0), &entries[PLACES - 1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(probes_stay_within_the_entries)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
