/* The targets for the two files that say what to record: a skip list and a filter. */
#include "tests/fuzz/targets.h"

#include "analyzer/control/filter_maker.h"
#include "libtrace/settings.h"

#include <string.h>
#include <sys/mman.h>
#include <xxhash.h>

void fuzz_skip_list(const char *input, size_t size_bytes)
{
    struct filter_options options = {.skip_from = (char *[]){fuzz_file(input, size_bytes), NULL}};
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) filter = filter_make(&options, (char *[]){NULL}, &error);
    g_assert_true(!filter != !error);
}

/* The runtime looks an address up among the ranges of its module. No sanitizer watches a
 * mapping, so the bounds are asserted. */
static void check_bounds(const struct trace_filter *filter, size_t size_bytes)
{
    const char *end = (const char *)filter + size_bytes;
    g_assert_true((const char *)trace_filter_ranges(filter) <= end);
    for (uint32_t i = 0; i < filter->module_count; i++) {
        const struct trace_filter_module *module = &trace_filter_modules(filter)[i];
        g_assert_true((const char *)(trace_filter_ranges(filter) + module->end_range) <= end);
    }
}

void fuzz_filter(const char *input, size_t size_bytes)
{
    static struct settings settings;
    static struct line problem;
    g_autofree struct trace_filter *sealed = g_memdup2(input, size_bytes);
    if (size_bytes >= sizeof *sealed)
        sealed->checksum =
            XXH3_64bits(&sealed->depth, size_bytes - offsetof(struct trace_filter, depth));
    settings = (struct settings){.filter_path = fuzz_file(sealed, size_bytes)};
    if (settings_load_filter(&settings, &problem))
        check_bounds(settings.filter, size_bytes);
    if (settings.filter)
        munmap((void *)settings.filter, size_bytes);
}
