/* Diffs give their old paths and lines. */
#include "formats/diff.h"

#include "tests/unit/unit.h"

#include <string.h>

/* Each file as "PATH [WHY] LINE,REMOVED ...;", or the error. */
static void expect(const char *text, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) files = diff_parse(text, strlen(text), "diff", &error);
    g_autoptr(GString) found = g_string_new(error ? error->message : NULL);
    for (guint i = 0; files && i < files->len; i++) {
        const struct diff_file *file = files->pdata[i];
        g_string_append_printf(found, "%s [%s]", file->path, file->as_whole ? file->as_whole : "");
        for (guint j = 0; j < file->edits->len; j++) {
            const struct diff_edit *edit = &g_array_index(file->edits, struct diff_edit, j);
            g_string_append_printf(found, " %u,%u", edit->line, edit->removed);
        }
        g_string_append_c(found, ';');
    }
    if (!g_pattern_match_simple(expected, found->str))
        fail_msg("%s", found->str);
}

static void lines_are_the_old_files(void **state G_GNUC_UNUSED)
{
    expect("--- a/x.c\n+++ b/x.c\n@@ -10,4 +20,4 @@\n a\n-b\n c\n+d\n e\n@@ -30,0 +41 @@\n+f\n",
           "x.c [] 11,1 13,0 31,0;");
}

static void a_removed_line_is_no_header(void **state G_GNUC_UNUSED)
{
    expect("--- x.c.orig\t2020\n+++ x.c\t2021\n@@ -1 +1 @@\n--- y\n\\ No newline\n+++ z\n",
           "x.c [] 1,1;");
}

static void files_without_hunks_count(void **state G_GNUC_UNUSED)
{
    expect("diff --git \"a/\\303\\251 x\" \"b/\\303\\251 x\"\nold mode 1\nnew mode 2\n"
           "diff --git a/p b/long name\nrename from p\nrename to long name\nOnly in new: q\n",
           "é x [has a new mode];p [was renamed];new/q [is on one side only];");
}

static void a_hunk_must_match_its_counts(void **state G_GNUC_UNUSED)
{
    expect("--- x\n+++ x\n@@ -1,2 +1 @@\n-a\n", "diff: line 4: *");
    expect("--- x\n+++ x\n@@ -1 +1 @@\n-a\n+b\n+c\n", "diff: line 6: *");
}

static void utf16_is_read(void **state G_GNUC_UNUSED)
{
    gsize size_bytes;
    g_autofree char *text = g_convert("\ufeff--- é.c\r\n+++ é.c\r\n@@ -1 +1 @@\r\n-a\r\n+b\r\n", -1,
                                      "UTF-16LE", "UTF-8", NULL, &size_bytes, NULL);
    g_autoptr(GPtrArray) files = diff_parse(text, size_bytes, "diff", NULL);
    assert_non_null(files);
    assert_string_equal(((struct diff_file *)files->pdata[0])->path, "é.c");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_are_the_old_files),
        cmocka_unit_test(a_removed_line_is_no_header),
        cmocka_unit_test(files_without_hunks_count),
        cmocka_unit_test(a_hunk_must_match_its_counts),
        cmocka_unit_test(utf16_is_read),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
