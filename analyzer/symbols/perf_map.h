/* Names generated code from the perf-PID.map that a JIT compiler writes for perf. */
#ifndef ANALYZER_SYMBOLS_PERF_MAP_H
#define ANALYZER_SYMBOLS_PERF_MAP_H

#include "analyzer/symbols/symbol_table.h"
#include "formats/catalog.h"

struct perf_map;

/* From lines of "START SIZE NAME", the numbers in hexadecimal. Other lines are passed over. */
struct perf_map *perf_map_parse(const char *text, size_t bytes);
/* The process's map from `folders` or /tmp; an empty one if there is none. A map last
 * written before `run_realtime_ns` is that of an earlier process with the same pid. */
struct perf_map *perf_map_load(const struct process *process, const char *const *folders,
                               int64_t run_realtime_ns);
void perf_map_free(struct perf_map *map);

/* From the last line that covers the address, or NULL. */
const struct symbol *perf_map_find(struct perf_map *map, uint64_t address);

#endif
