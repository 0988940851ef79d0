/* Prints a statement's rows on stdout: aligned for people, or as CSV or JSON. */
#ifndef ANALYZER_REPORT_TABLE_H
#define ANALYZER_REPORT_TABLE_H

#include "analyzer/store/query.h"

enum table_format {
    TABLE_TEXT,
    TABLE_CSV,
    TABLE_JSON,
};

enum column_kind {
    COLUMN_EXACT, /* as SQLite gives it */
    COLUMN_TEXT,  /* to the left */
    COLUMN_COUNT,
    COLUMN_TIME, /* nanoseconds */
    COLUMN_PERCENT,
};

/* How people see one of the statement's columns. */
struct table_column {
    const char *name;
    const char *heading;
    enum column_kind kind;
    bool is_optional;  /* left out where the terminal is too narrow; the last such goes first */
    bool is_spare;     /* left out after those, if the row cannot fit otherwise */
    const char *doubt; /* a column that is true where this one gets a "?"; or NULL */
};

/* CSV and JSON hold every column, exactly. Text shows `columns`, which end with a
 * NULL name, but for those with nothing in them; or, if that is NULL, all, exactly.
 * Beside `columns`, the statement may end with ones named "shown_...", for text alone.
 * Text that would pass the terminal's width loses its middle. Errors stick. */
bool table_print(sqlite3_stmt *statement, enum table_format format,
                 const struct table_column *columns, GError **error);

#endif
