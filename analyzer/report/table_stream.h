/* Prints rows on stdout as CSV or JSON, a cell at a time. A row ends with its last cell. */
#ifndef ANALYZER_REPORT_TABLE_STREAM_H
#define ANALYZER_REPORT_TABLE_STREAM_H

#include "analyzer/report/table.h"

/* `names` are the columns', and end with NULL. */
struct table_stream *table_begin(enum table_format format, const char *const *names);
void table_end(struct table_stream *stream, bool is_whole);

void table_put_number(struct table_stream *stream, int64_t value);
/* The same, but UNKNOWN is null. */
void table_put_integer(struct table_stream *stream, int64_t value);
/* NULL is null. */
void table_put_text(struct table_stream *stream, const char *text);
/* One of the statement's present row. */
void table_put_cell(struct table_stream *stream, sqlite3_stmt *row, int column);

#endif
