/* libFuzzer's entry points. FUZZ_TARGET in the environment chooses the parser. */
#include "tests/fuzz/targets.h"

#include <glib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const struct {
    const char *name;
    fuzz_target *run;
} targets[] = {
    {"binary", fuzz_binary},           {"diff", fuzz_diff},
    {"filter", fuzz_filter},           {"mmprofiler", fuzz_imported},
    {"packed", fuzz_binary},           {"pattern", fuzz_pattern},
    {"perf_map", fuzz_perf_map},       {"skip_list", fuzz_skip_list},
    {"symbol", fuzz_symbol},           {"text", fuzz_imported},
    {"thread_list", fuzz_thread_list},
};

char *fuzz_file(const void *data, size_t size_bytes)
{
    static int descriptor;
    static char *path;
    if (!path) {
        descriptor = memfd_create("input", MFD_CLOEXEC);
        path = g_strdup_printf("/proc/self/fd/%d", descriptor);
    }
    g_assert_cmpint(pwrite(descriptor, data, size_bytes, 0), ==, size_bytes);
    g_assert_cmpint(ftruncate(descriptor, (off_t)size_bytes), ==, 0);
    return path;
}

static fuzz_target *chosen_target(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (g_strcmp0(g_getenv("FUZZ_TARGET"), targets[i].name) == 0)
            return targets[i].run;
    }
    g_error("FUZZ_TARGET names no target");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autofree char *input = g_malloc0(size_bytes + 1);
    chosen_target()(memcpy(input, data, size_bytes), size_bytes);
    return 0;
}
