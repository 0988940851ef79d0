/* The targets for the small languages: what users type, and what other tools write. */
#include "tests/fuzz/targets.h"

#include "analyzer/select/pattern.h"
#include "analyzer/select/thread_list.h"
#include "analyzer/symbols/names.h"
#include "analyzer/symbols/perf_map.h"
#include "formats/diff.h"
#include "formats/text.h"

#include <string.h>

void fuzz_diff(const char *input, size_t size_bytes)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) files = diff_parse(input, size_bytes, "change", &error);
    g_assert_true(!files != !error);
    for (guint i = 0; files && i < files->len; i++) {
        const struct diff_file *file = files->pdata[i];
        g_assert_nonnull(file->path);
        for (guint j = 0; j < file->edits->len; j++)
            g_assert_cmpuint(g_array_index(file->edits, struct diff_edit, j).hunk, <,
                             file->hunks->len);
    }
}

void fuzz_perf_map(const char *input, size_t size_bytes)
{
    struct perf_map *map = perf_map_parse(input, size_bytes);
    for (uint64_t address = 1; address; address <<= 1) {
        const struct symbol *symbol = perf_map_find(map, address);
        g_assert_true(!symbol || (symbol->address <= address && strlen(symbol->text) < size_bytes));
    }
    perf_map_free(map);
}

/* The second line of an input is the name of the one function and thread that there are. */
static struct catalog *catalog_of(const char *input)
{
    struct catalog *catalog = catalog_new();
    const char *name = catalog_text(catalog, strchrnul(input, '\n'));
    name += *name == '\n';
    struct function *function = catalog_add_labelled_function(catalog, name);
    function->name = function->signature = function->file = name;
    struct thread *thread = catalog_add_thread(catalog, catalog_add_process(catalog, 1, 1)->id, 2);
    thread->name = name;
    thread->tid = 7;
    return catalog;
}

void fuzz_pattern(const char *input, size_t size_bytes G_GNUC_UNUSED)
{
    g_autofree char *text = g_strndup(input, strcspn(input, "\n"));
    g_autoptr(Catalog) catalog = catalog_of(input);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) found = pattern_find_one(text, catalog, &error);
    g_assert_true(!found != !error);
}

void fuzz_thread_list(const char *input, size_t size_bytes G_GNUC_UNUSED)
{
    g_autofree char *text = g_strndup(input, strcspn(input, "\n"));
    g_autoptr(Catalog) catalog = catalog_of(input);
    g_autoptr(GError) error = NULL;
    if (thread_list_parse(text, &error) && thread_list_check(text, catalog, &error))
        g_assert_true(thread_list_matches(text, catalog_thread(catalog, 1)));
    else
        g_assert_nonnull(error);
}

void fuzz_symbol(const char *input, size_t size_bytes G_GNUC_UNUSED)
{
    g_autoptr(Catalog) catalog = catalog_new();
    struct function function = {0};
    names_from_label(catalog, &function, input);
    g_assert_true(g_utf8_validate(function.name, -1, NULL));
    names_from_symbol(catalog, &function, input);
    g_autofree char *inert = text_inert(function.signature);
    g_autofree char *shortened = text_shortened(inert, 20);
    g_assert_true(g_utf8_validate(shortened, -1, NULL));
    g_assert_cmpuint(text_width(shortened), <=, 20);
}
