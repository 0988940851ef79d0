/* What the traced binaries hold, whether it ran or not. It is stored with the analysis,
 * since by the time someone asks about a change they have been built again. */
#ifndef ANALYZER_SUITES_INVENTORY_H
#define ANALYZER_SUITES_INVENTORY_H

#include "analyzer/store/query.h"
#include "analyzer/symbols/symbols.h"

/* Fills instrumented_functions and source_spans. */
bool inventory_store(struct catalog *catalog, struct symbols *symbols, sqlite3 *database,
                     GError **error);

#endif
