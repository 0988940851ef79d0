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

static void print_csv(sqlite3_stmt *statement, int columns, GError **error)
{
    bool is_terminal = isatty(STDOUT_FILENO);
    for (int i = 0; i < columns; i++)
        put_csv_field(sqlite3_column_name(statement, i), i, is_terminal);
    putchar('\n');
    while (!ferror(stdout) && query_next(statement, error)) {
        for (int i = 0; i < columns; i++)
            put_csv_field(query_text(statement, i), i, is_terminal);
        putchar('\n');
    }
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
    g_autofree char *text = text_valid(query_text(row, column));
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

static void print_json(sqlite3_stmt *statement, int columns, GError **error)
{
    /* SQLite prints as many digits. */
    size_t flags = JSON_REAL_PRECISION(15) | (isatty(STDOUT_FILENO) ? JSON_ENSURE_ASCII : 0);
    g_autoptr(GPtrArray) keys = distinct_keys(statement, columns);
    json_t *object = json_object();
    putchar('[');
    for (size_t rows = 0; !ferror(stdout) && query_next(statement, error); rows++) {
        for (guint i = 0; i < keys->len; i++)
            json_object_set_new(object, keys->pdata[i], json_of_cell(statement, (int)i));
        fputs(rows ? ",\n " : "", stdout);
        json_dumpf(object, stdout, flags);
    }
    json_decref(object);
    /* A list that was cut short must not read as whole. */
    puts(*error ? "" : "]");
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
    else if (format == TABLE_CSV)
        print_csv(statement, count, error);
    else if (format == TABLE_JSON)
        print_json(statement, count, error);
    else
        table_print_text(statement, columns, error);
    return !*error;
}
