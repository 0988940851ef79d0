/* The limits that take gigabytes to reach with a file. */
#include "tests/unit/unit.h"

#include "analyzer/rebuild/machine.h"
#include "formats/census.h"

#include <string.h>

static void start(struct source *source G_GNUC_UNUSED,
                  const struct source_scope *scope G_GNUC_UNUSED)
{
}

static bool next(struct source *source G_GNUC_UNUSED, struct event *event G_GNUC_UNUSED,
                 GError **error G_GNUC_UNUSED)
{
    return false;
}

static void check_limit(struct catalog *catalog, GPtrArray *list, int limit, const char *words)
{
    static const struct sink_type type = {.frame_bytes = sizeof(struct frame)};
    struct sink sink = {&type};
    struct source source = {.path = "trace", .catalog = catalog, .start = start, .next = next};
    g_autoptr(GError) error = NULL;
    g_ptr_array_set_size(list, 1 + limit);
    assert_true(machine_run(&source, NULL, &sink, &error));
    g_ptr_array_add(list, NULL);
    assert_false(machine_run(&source, NULL, &sink, &error));
    assert_non_null(strstr(error->message, words));
}

static void refuses_one_more_than_each_limit(void **state G_GNUC_UNUSED)
{
    g_autoptr(Catalog) first = catalog_new();
    g_autoptr(Catalog) second = catalog_new();
    check_limit(first, first->functions, CENSUS_MAX_FUNCTIONS, "4194304 functions");
    check_limit(second, second->threads, CENSUS_MAX_THREADS, "16777216 threads");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(refuses_one_more_than_each_limit)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
