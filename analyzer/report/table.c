/* Rows as CSV (RFC 4180, with newlines) and as JSON. */
#include "analyzer/report/table.h"

#include "analyzer/report/table_text.h"
#include "formats/text.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void put_csv_field(const char *field, int column, bool is_terminal)
{
    if (column)
        putchar(',');
    if (!field)
        return;
    g_autofree char *text = is_terminal ? text_inert(field) : text_valid(field);
    if (*text && !strpbrk(text, ",\"\r\n")) {
        fputs(text, stdout);
        return;
    }
    char *quoted = sqlite3_mprintf("\"%w\"", text);
    fputs(quoted, stdout);
    sqlite3_free(quoted);
}

static json_t *json_of_cell(sqlite3_stmt *row, int column)
{
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_INTEGER)
        return json_integer(sqlite3_column_int64(row, column));
    if (type == SQLITE_FLOAT && isfinite(sqlite3_column_double(row, column)))
        return json_real(sqlite3_column_double(row, column));
    if (type == SQLITE_NULL || type == SQLITE_FLOAT)
        return json_null();
    g_autofree char *cell = table_cell_text(row, column);
    g_autofree char *text = text_valid(cell);
    return json_string(text);
}

/* A join may give two columns one name; the second becomes "name:2". */
static GPtrArray *distinct_keys(sqlite3_stmt *statement, int columns)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < columns; i++) {
        g_autofree char *name = text_valid(sqlite3_column_name(statement, i));
        char *key = g_strdup(name);
        for (int n = 2; g_ptr_array_find_with_equal_func(keys, key, g_str_equal, NULL); n++) {
            g_free(key);
            key = g_strdup_printf("%s:%d", name, n);
        }
        g_ptr_array_add(keys, key);
    }
    return keys;
}

struct table_stream {
    sqlite3_stmt *statement;
    int columns;
    bool is_terminal;
    size_t rows;
    GPtrArray *keys; /* for JSON; else NULL */
    json_t *object;
};

static struct table_stream *begin(sqlite3_stmt *statement, int columns, enum table_format format)
{
    struct table_stream *stream = g_new(struct table_stream, 1);
    *stream = (struct table_stream){
        .statement = statement, .columns = columns, .is_terminal = isatty(STDOUT_FILENO)};
    if (format == TABLE_JSON) {
        stream->keys = distinct_keys(statement, columns);
        stream->object = json_object();
    }
    for (int i = 0; i < columns && format == TABLE_CSV; i++)
        put_csv_field(sqlite3_column_name(statement, i), i, stream->is_terminal);
    putchar(format == TABLE_JSON ? '[' : '\n');
    return stream;
}

struct table_stream *table_begin(sqlite3_stmt *statement, enum table_format format)
{
    return begin(statement, sqlite3_column_count(statement), format);
}

void table_put_row(struct table_stream *stream)
{
    if (!stream->keys) {
        for (int i = 0; i < stream->columns; i++) {
            g_autofree char *text = table_cell_text(stream->statement, i);
            put_csv_field(text, i, stream->is_terminal);
        }
        putchar('\n');
        return;
    }
    for (int i = 0; i < stream->columns; i++)
        json_object_set_new(stream->object, stream->keys->pdata[i],
                            json_of_cell(stream->statement, i));
    fputs(stream->rows++ ? ",\n " : "", stdout);
    /* SQLite prints as many digits. */
    g_autofree char *json = json_dumps(stream->object, JSON_REAL_PRECISION(15));
    g_autofree char *inert = stream->is_terminal ? text_inert_json(json) : NULL;
    fputs(inert ? inert : json, stdout);
}

void table_end(struct table_stream *stream, bool is_whole)
{
    if (stream->keys) {
        /* A list that was cut short must not read as whole. */
        puts(is_whole ? "]" : "");
        g_ptr_array_unref(stream->keys);
        json_decref(stream->object);
    }
    g_free(stream);
}

static void print_rows(struct table_stream *stream, GError **error)
{
    while (!ferror(stdout) && query_next(stream->statement, error))
        table_put_row(stream);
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
        print_rows(begin(statement, count, format), error);
    else
        table_print_text(statement, columns, error);
    return !*error;
}
