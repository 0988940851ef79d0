/* What users type to choose functions and threads. */
#include "analyzer/select/nearest.h"
#include "analyzer/select/pattern.h"
#include "analyzer/select/thread_list.h"

#include "tests/unit/unit.h"

static bool matches(const char *text)
{
    const struct function function = {
        .name = "io::read", .signature = "io::read(int)", .file = "/src/io.cc"};
    g_autoptr(Pattern) pattern = pattern_new(text);
    return pattern_matches(pattern, NULL, &function);
}

static void patterns_match_names_and_signatures(void **state G_GNUC_UNUSED)
{
    assert_true(matches("io::*"));
    assert_true(matches("*(int)"));
    assert_false(matches("read"));
    assert_true(matches("io::rea[a-f]"));
    assert_false(matches("io::rea[0-9]"));
}

static void patterns_match_whole_parts_of_paths(void **state G_GNUC_UNUSED)
{
    assert_true(matches("file:io.cc"));
    assert_true(matches("io.cc:io::read"));
    assert_false(matches("file:o.cc"));
}

static void thread_lists_take_ranges_and_names(void **state G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    const char *list = "3-5, pool-*";
    assert_true(thread_list_parse(list, &error));
    assert_true(thread_list_matches(list, &(struct thread){.tid = 5}));
    assert_true(thread_list_matches(list, &(struct thread){.tid = 9, .name = "pool-1"}));
    assert_false(thread_list_matches(list, &(struct thread){.tid = 6}));
}

static void a_backward_range_is_wrong_usage(void **state G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    assert_false(thread_list_parse("5-3", &error));
    assert_true(g_error_matches(error, TRANALYZE_ERROR, ERROR_USAGE));
}

static void a_slip_finds_the_nearest_name(void **state G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    g_ptr_array_add(known, "json::parse");
    g_ptr_array_add(known, "main");
    g_autofree char *nearest = nearest_list("prase", known, "");
    assert_string_equal(nearest, "json::parse");
    assert_null(nearest_list("window", known, ""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_match_names_and_signatures),
        cmocka_unit_test(patterns_match_whole_parts_of_paths),
        cmocka_unit_test(thread_lists_take_ranges_and_names),
        cmocka_unit_test(a_backward_range_is_wrong_usage),
        cmocka_unit_test(a_slip_finds_the_nearest_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
