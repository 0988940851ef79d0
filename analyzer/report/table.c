/* Rows as CSV (RFC 4180, with newlines) and as JSON. */
#include "analyzer/report/table.h"

#include "analyzer/report/table_text.h"
#include "formats/put.h"
#include "formats/text.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static void put_csv_text(GString *line, const char *field, bool is_terminal)
{
    g_autofree char *text = is_terminal ? text_inert(field) : text_valid(field);
    if (*text && !strpbrk(text, ",\"\r\n")) {
        put(line, text);
        return;
    }
    char *quoted = sqlite3_mprintf("\"%w\"", text);
    put(line, quoted);
    sqlite3_free(quoted);
}

/* Takes the value over. SQLite prints as many digits. */
static void put_json_value(GString *line, json_t *value, bool is_terminal)
{
    g_autofree char *json = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    g_autofree char *inert = is_terminal ? text_inert_json(json) : NULL;
    put(line, inert ? inert : json);
    json_decref(value);
}

static json_t *json_of_cell(sqlite3_stmt *row, int column)
{
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_FLOAT && isfinite(sqlite3_column_double(row, column)))
        return json_real(sqlite3_column_double(row, column));
    if (type == SQLITE_FLOAT)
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
    bool is_json;
    GPtrArray *leads; /* GStrings: what stands before each column's cell */
    GString *line;
};

static void print_line(struct table_stream *stream, const char *end)
{
    put(stream->line, end);
    fwrite(stream->line->str, 1, stream->line->len, stdout);
    stream->line->len = 0;
}

static struct table_stream *begin(sqlite3_stmt *statement, int columns, enum table_format format)
{
    struct table_stream *stream = g_new(struct table_stream, 1);
    *stream = (struct table_stream){.statement = statement,
                                    .columns = columns,
                                    .is_terminal = isatty(STDOUT_FILENO),
                                    .is_json = format == TABLE_JSON,
                                    .leads = g_ptr_array_new_with_free_func(put_free),
                                    .line = g_string_new(NULL)};
    g_autoptr(GPtrArray) keys = distinct_keys(statement, columns);
    for (int i = 0; i < columns; i++) {
        GString *lead = g_string_new(i == 0 ? "" : stream->is_json ? ", " : ",");
        g_ptr_array_add(stream->leads, lead);
        if (stream->is_json) {
            put_json_value(lead, json_string(keys->pdata[i]), stream->is_terminal);
            put(lead, ": ");
        } else {
            put(stream->line, lead->str);
            put_csv_text(stream->line, sqlite3_column_name(statement, i), stream->is_terminal);
        }
    }
    print_line(stream, stream->is_json ? "[" : "\n");
    return stream;
}

struct table_stream *table_begin(sqlite3_stmt *statement, enum table_format format)
{
    return begin(statement, sqlite3_column_count(statement), format);
}

/* Integers, which nearly all cells of a long table are, need no library. */
static void put_cell(struct table_stream *stream, int column)
{
    sqlite3_stmt *row = stream->statement;
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_INTEGER) {
        put_integer(stream->line, sqlite3_column_int64(row, column));
    } else if (type == SQLITE_NULL) {
        put(stream->line, stream->is_json ? "null" : "");
    } else if (stream->is_json) {
        put_json_value(stream->line, json_of_cell(row, column), stream->is_terminal);
    } else {
        g_autofree char *text = table_cell_text(row, column);
        put_csv_text(stream->line, text ? text : "", stream->is_terminal);
    }
}

void table_put_row(struct table_stream *stream)
{
    if (stream->is_json)
        put(stream->line, stream->rows++ ? ",\n {" : "{");
    for (int i = 0; i < stream->columns; i++) {
        const GString *lead = stream->leads->pdata[i];
        put_bytes(stream->line, lead->str, lead->len);
        put_cell(stream, i);
    }
    print_line(stream, stream->is_json ? "}" : "\n");
}

void table_end(struct table_stream *stream, bool is_whole)
{
    /* A list that was cut short must not read as whole. */
    if (stream->is_json)
        puts(is_whole ? "]" : "");
    g_ptr_array_unref(stream->leads);
    g_string_free(stream->line, TRUE);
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
