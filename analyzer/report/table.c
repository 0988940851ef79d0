/* Gives a statement's rows to the printer of their format. */
#include "analyzer/report/table.h"

#include "analyzer/report/table_stream.h"
#include "analyzer/report/table_text.h"

#include <stdio.h>

static void print_rows(sqlite3_stmt *statement, int columns, enum table_format format,
                       GError **error)
{
    g_autofree const char **names = g_new0(const char *, columns + 1);
    for (int i = 0; i < columns; i++)
        names[i] = sqlite3_column_name(statement, i);
    struct table_stream *stream = table_begin(format, names);
    while (!ferror_unlocked(stdout) && query_next(statement, error)) {
        for (int i = 0; i < columns; i++)
            table_put_cell(stream, statement, i);
    }
    table_end(stream, !*error);
}

bool table_print(sqlite3_stmt *statement, enum table_format format,
                 const struct table_column *columns, GError **error)
{
    int count = sqlite3_column_count(statement);
    while (columns && count &&
           g_str_has_prefix(sqlite3_column_name(statement, count - 1), "shown_"))
        count--;
    if (*error || sqlite3_column_count(statement) == 0)
        query_next(statement, error);
    else if (format != TABLE_TEXT)
        print_rows(statement, count, format, error);
    else
        table_print_text(statement, columns, error);
    return !*error;
}
