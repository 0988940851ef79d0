/* Fills one table at SQLite's top speed. Cells are put one after another, each row
 * in the order of the table's columns, and go in by the thousand. */
#ifndef ANALYZER_STORE_ROWS_H
#define ANALYZER_STORE_ROWS_H

#include "analyzer/store/query.h"

struct rows;

/* A failure on the way is set in *error, and sticks. */
struct rows *rows_begin(sqlite3 *database, const char *table, GError **error);
/* From now on a row whose id is taken is left out, and counted in *repeats. */
void rows_skip_repeats(struct rows *rows, int64_t *repeats);
/* Stores what is left, and frees `rows`. */
bool rows_end(struct rows *rows);

/* UNKNOWN is stored as NULL. */
void rows_integers(struct rows *rows, const int64_t *values, size_t count);
#define ROWS_INTEGERS(rows, ...) \
    rows_integers(rows, (const int64_t[]){__VA_ARGS__}, \
                  sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t))
/* Copied, as valid UTF-8. May be NULL. */
void rows_text(struct rows *rows, const char *text);
/* Copied byte for byte: as text if it is UTF-8, and else as a blob. May be NULL. */
void rows_exact_text(struct rows *rows, const char *text);

/* For an id or a line, where 0 means none. */
static inline int64_t rows_optional(uint64_t value)
{
    return value ? (int64_t)value : INT64_MIN;
}

#endif
