/* The table meta. docs/schema.md lists its keys. Errors stick, as in query.h. */
#ifndef ANALYZER_STORE_META_H
#define ANALYZER_STORE_META_H

#include "analyzer/store/query.h"

/* NULL and UNKNOWN store no row. Text that is not UTF-8 is stored as a blob. */
void meta_set_text(sqlite3 *database, const char *key, const char *value, GError **error);
void meta_set_integer(sqlite3 *database, const char *key, int64_t value, GError **error);
void meta_set_real(sqlite3 *database, const char *key, double value, GError **error);

/* A missing key reads as NULL and as 0. */
char *meta_text(sqlite3 *database, const char *key, GError **error);
double meta_number(sqlite3 *database, const char *key, GError **error);

/* A text that changes when the file does. NULL for what is not a readable, regular file. */
char *meta_file_identity(const char *path);

bool meta_is(sqlite3 *database, const char *key, const char *expected);

/* Whether that file is the trace that the database was made from. */
bool meta_has_source(sqlite3 *database, const char *trace_path, bool may_be_copy);

/* That trace, or NULL. It may have been moved or copied along with the database, or
 * renamed by the next run. For a merged database with all of its traces at hand, the
 * database's own path, which merged_source_open takes. */
char *meta_find_trace(sqlite3 *database, const char *database_path, GError **error);

/* The path that the first trace had which is not found, or NULL. */
char *meta_lost_trace(sqlite3 *database, const char *database_path, GError **error);

bool meta_is_merged(sqlite3 *database);
/* A row for each trace, as in meta.sql; and where that row's trace is now, or NULL. */
sqlite3_stmt *meta_traces(sqlite3 *database, GError **error);
char *meta_locate(sqlite3_stmt *row, const char *database_path);

/* Of all its bytes. */
uint64_t meta_file_hash(const char *path);

#endif
