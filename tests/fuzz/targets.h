/* A fuzz target gives one input to one parser, and uses the result as a command would. */
#ifndef TESTS_FUZZ_TARGETS_H
#define TESTS_FUZZ_TARGETS_H

#include <stddef.h>
#include <stdint.h>

/* A NUL follows the input's last byte. */
typedef void fuzz_target(const char *input, size_t size_bytes);

fuzz_target fuzz_binary, fuzz_imported;
fuzz_target fuzz_filter, fuzz_skip_list;
fuzz_target fuzz_diff, fuzz_pattern, fuzz_perf_map, fuzz_symbol, fuzz_thread_list;

/* The path of a file in memory that holds these bytes until the next call. */
char *fuzz_file(const void *data, size_t size_bytes);

#endif
