/* A source that plays a database's kept calls as events, for when the trace is gone.
 * The time of the calls that were not kept becomes their caller's own. */
#ifndef ANALYZER_CALLS_KEPT_SOURCE_H
#define ANALYZER_CALLS_KEPT_SOURCE_H

#include "analyzer/calls/call.h"
#include "analyzer/store/query.h"

/* `catalog` was filled by store_load_catalog. The database is read before this returns. */
struct source *kept_source_open(sqlite3 *database, struct catalog *catalog, GError **error);

/* False if that call was not kept. Errors stick, as in query.h. */
bool kept_call_find(sqlite3 *database, int64_t id, struct call *call, GError **error);

#endif
