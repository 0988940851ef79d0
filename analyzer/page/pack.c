/* Writes tables as pack.h describes. */
#include "analyzer/page/pack.h"

#include "formats/put.h"
#include "formats/text.h"

#include <string.h>
#include <zlib.h>

/* A cell begins with one of these. Small integers are held in the tag itself. */
enum {
    CELL_NULL,
    CELL_TEXT,
    CELL_REAL, /* any other number, as text */
    CELL_INTEGERS,
};

struct column {
    GString *cells;
    bool holds_differences;
    int64_t last;
};

static void put_text(GString *bytes, const char *text)
{
    g_autofree char *inert = text_inert(text);
    put_varint(bytes, strlen(inert));
    put(bytes, inert);
}

static void put_integer_cell(GString *bytes, int64_t value)
{
    if (value >= 0) {
        put_varint(bytes, CELL_INTEGERS + (uint64_t)value);
        return;
    }
    g_autofree char *digits = g_strdup_printf("%jd", (intmax_t)value);
    put_varint(bytes, CELL_REAL);
    put_text(bytes, digits);
}

static void put_cell(struct column *column, sqlite3_value *value)
{
    int type = sqlite3_value_type(value);
    if (column->holds_differences) {
        int64_t integer = sqlite3_value_int64(value);
        put_integer_cell(column->cells, (int64_t)((uint64_t)integer - (uint64_t)column->last));
        column->last = integer;
    } else if (type == SQLITE_INTEGER) {
        put_integer_cell(column->cells, sqlite3_value_int64(value));
    } else if (type == SQLITE_NULL) {
        put_varint(column->cells, CELL_NULL);
    } else {
        const char *text = (const char *)sqlite3_value_text(value);
        put_varint(column->cells, type == SQLITE_FLOAT ? CELL_REAL : CELL_TEXT);
        put_text(column->cells, text ? text : "");
    }
}

int64_t pack_table(GString *pack, const char *name, sqlite3_stmt *rows, GError **error)
{
    if (*error)
        return 0;
    int width = sqlite3_column_count(rows);
    g_autofree struct column *columns = g_new0(struct column, (size_t)width);
    for (int i = 0; i < width; i++)
        columns[i] = (struct column){g_string_new(NULL), *sqlite3_column_name(rows, i) == '+', 0};
    int64_t count = 0;
    for (; query_next(rows, error); count++) {
        for (int i = 0; i < width; i++)
            put_cell(&columns[i], sqlite3_column_value(rows, i));
    }

    put_text(pack, name);
    put_varint(pack, (uint64_t)count);
    put_varint(pack, (uint64_t)width);
    for (int i = 0; i < width; i++)
        put_text(pack, sqlite3_column_name(rows, i));
    for (int i = 0; i < width; i++) {
        put_bytes(pack, columns[i].cells->str, columns[i].cells->len);
        g_string_free(columns[i].cells, TRUE);
    }
    return count;
}

void pack_encode(const GString *pack, GString *page, GError **error)
{
    if (*error)
        return;
    uLongf size_bytes = compressBound(pack->len);
    g_autofree Bytef *compressed = g_malloc(size_bytes);
    int status =
        compress2(compressed, &size_bytes, (const Bytef *)pack->str, pack->len, Z_BEST_SPEED);
    if (status != Z_OK) {
        error_fail(error, "cannot compress the page: %s", zError(status));
        return;
    }
    g_autofree char *text = g_base64_encode(compressed, size_bytes);
    g_string_append(page, text);
}
