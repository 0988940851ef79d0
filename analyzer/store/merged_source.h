/* The traces behind a merged database, read as one source with its ids and moments. */
#ifndef ANALYZER_STORE_MERGED_SOURCE_H
#define ANALYZER_STORE_MERGED_SOURCE_H

#include "analyzer/store/query.h"
#include "formats/binary/records.h"
#include "formats/source.h"

/* Opens the source that `database` (or NULL) was made from. `trace_path` is what
 * meta_find_trace gave, and `catalog` is the database's. */
struct source *merged_source_open(sqlite3 *database, const char *trace_path,
                                  struct catalog *catalog, GError **error);

/* Shows each trace behind `source`, which is only itself unless it is merged. A trace is open
 * just for its visit. */
typedef void merged_source_visitor(struct source *trace, const struct record_move *move,
                                   void *data);
bool merged_source_visit(struct source *source, merged_source_visitor *visit, void *data,
                         GError **error);

/* Says in `to` that it was made from the traces of the merged database `from`. */
void merged_source_copy(sqlite3 *from, sqlite3 *to, GError **error);

#endif
