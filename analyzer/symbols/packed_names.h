/* The names and source lines that a packed trace carries: see docs/format.md. */
#ifndef ANALYZER_SYMBOLS_PACKED_NAMES_H
#define ANALYZER_SYMBOLS_PACKED_NAMES_H

#include "analyzer/symbols/symbols.h"

/* Each adds one entry to the body of a names block. */
void packed_names_put_function(GByteArray *body, const struct catalog *catalog,
                               const struct function *function);
void packed_names_put_call(GByteArray *body, const struct catalog *catalog, const struct site *site,
                           const struct function *caller, struct source_line line);

/* Answers from the catalog's names blocks, those that it gains later too. */
struct packed_names *packed_names_new(struct catalog *catalog);
void packed_names_free(struct packed_names *names);

/* False if no block describes the function, or the caller. */
bool packed_names_describe(struct packed_names *names, struct function *function);
bool packed_names_call_line(struct packed_names *names, const struct site *site,
                            const struct function *caller, struct source_line *line);

#endif
