/* Gives a catalog's functions their names, and its call sites their source lines.
 * Everything here may write to the catalog, so one thread at a time uses both. */
#ifndef ANALYZER_SYMBOLS_SYMBOLS_H
#define ANALYZER_SYMBOLS_SYMBOLS_H

#include "formats/catalog.h"

struct symbols;

/* `folders` (NULL-ended, or NULL) are searched for binaries, debug files and perf maps. */
struct symbols *symbols_new(struct catalog *catalog, const char *const *folders);
void symbols_free(struct symbols *symbols);
typedef struct symbols Symbols;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbols, symbols_free)

/* Fills name and signature, always, and the rest where known. What has no name is
 * noted as an anomaly. Does nothing to a function that has a name already. */
void symbols_describe(struct symbols *symbols, struct function *function);

/* How many functions so far were noted as lacking a name or a line. */
uint64_t symbols_complaints(const struct symbols *symbols);

struct source_line {
    const char *file; /* NULL: unknown. Lives as long as the catalog */
    uint32_t line;
};

/* The line of `caller` (NULL for a root) that led to the call through `site`. */
struct source_line symbols_call_line(struct symbols *symbols, const struct site *site,
                                     const struct function *caller);

/* For questions about code that did not run: see code_map.h. */
struct code_map *symbols_code(const struct symbols *symbols);

#endif
