/* Rows that wait in a spool until the database is free, since there is no bound on how
 * many a trace holds. Each is a text among three numbers, in the order of its table's columns. */
#ifndef ANALYZER_PROBES_ROW_SPOOL_H
#define ANALYZER_PROBES_ROW_SPOOL_H

#include "analyzer/store/query.h"
#include "formats/spool.h"

enum {
    SPOOLED_NUMBERS = 3
};

/* Starts as all zero. */
struct row_spool {
    struct spool rows;
    struct spool_file file;
};

/* With `last_is_null`, the last number is not stored. */
void row_spool_add(struct row_spool *spool, const int64_t numbers[SPOOLED_NUMBERS],
                   bool last_is_null, const char *text);
/* Errors stick. */
void row_spool_store(struct row_spool *spool, sqlite3 *database, const char *table,
                     size_t text_column, GError **error);
void row_spool_clear(struct row_spool *spool);

#endif
