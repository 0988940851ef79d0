/* libFuzzer's entry points. FUZZ_TARGET in the environment chooses the parser. */
#include "tests/fuzz/targets.h"

#include <glib.h>
#include <string.h>

static const struct {
    const char *name;
    fuzz_target *run;
} targets[] = {
    {"binary", fuzz_binary}, {"diff", fuzz_diff},       {"mmprofiler", fuzz_imported},
    {"packed", fuzz_binary}, {"pattern", fuzz_pattern}, {"perf_map", fuzz_perf_map},
    {"symbol", fuzz_symbol}, {"text", fuzz_imported},   {"thread_list", fuzz_thread_list},
};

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
