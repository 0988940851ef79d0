/* Reads programs and their instrumented libraries into a catalog, with no trace. */
#ifndef ANALYZER_CONTROL_BINARIES_H
#define ANALYZER_CONTROL_BINARIES_H

#include "formats/catalog.h"
#include "formats/error.h"

/* Adds a module for each, whose identity is its `build` in a filter, and then its functions by
 * rising address. Those get their source files only `with_files`, which takes longer.
 * The modules from *first_exporter on are not instrumented, and have only what the others import.
 */
bool binaries_read(char *const *paths, bool with_files, struct catalog *catalog,
                   uint32_t *first_exporter, GError **error);

bool binaries_is_elf(const char *path);

/* Whether it calls libc's hooks for -pg. */
bool binaries_is_for_gprof(const char *path);

#endif
