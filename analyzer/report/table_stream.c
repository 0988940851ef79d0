/* Rows as CSV (RFC 4180, with newlines) and as JSON. */
#include "analyzer/report/table_stream.h"

#include "analyzer/report/table_text.h"
#include "formats/catalog.h"
#include "formats/put.h"
#include "formats/text.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct table_stream {
    bool is_json, is_terminal;
    GPtrArray *leads; /* GStrings: what stands before each column's cell */
    guint column;     /* of the next cell */
    bool has_rows;
    GString *line;
};

/* Whether it stands for itself in CSV, in a JSON string and on a terminal, as most names do. */
static bool is_plain(const char *text)
{
    const char *at = text;
    while (g_ascii_isprint(*at) && *at != '"' && *at != '\\' && *at != ',')
        at++;
    return at > text && !*at;
}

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

static void put_text(const struct table_stream *stream, GString *line, const char *text)
{
    if (is_plain(text)) {
        put_bytes(line, "\"", stream->is_json);
        put(line, text);
        put_bytes(line, "\"", stream->is_json);
    } else if (stream->is_json) {
        g_autofree char *valid = text_valid(text);
        put_json_value(line, json_string(valid), stream->is_terminal);
    } else {
        put_csv_text(line, text, stream->is_terminal);
    }
}

/* A join may give two columns one name; the second becomes "name:2". */
static GPtrArray *distinct_keys(const char *const *names)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    for (; *names; names++) {
        g_autofree char *name = text_valid(*names);
        char *key = g_strdup(name);
        for (int n = 2; g_ptr_array_find_with_equal_func(keys, key, g_str_equal, NULL); n++) {
            g_free(key);
            key = g_strdup_printf("%s:%d", name, n);
        }
        g_ptr_array_add(keys, key);
    }
    return keys;
}

static void print_line(struct table_stream *stream, char end)
{
    put_bytes(stream->line, &end, 1);
    fwrite_unlocked(stream->line->str, 1, stream->line->len, stdout);
    stream->line->len = 0;
}

struct table_stream *table_begin(enum table_format format, const char *const *names)
{
    struct table_stream *stream = g_new(struct table_stream, 1);
    *stream = (struct table_stream){.is_json = format == TABLE_JSON,
                                    .is_terminal = isatty(STDOUT_FILENO),
                                    .leads = g_ptr_array_new_with_free_func(put_free),
                                    .line = g_string_new(NULL)};
    g_autoptr(GPtrArray) keys = distinct_keys(names);
    for (guint i = 0; i < keys->len; i++) {
        GString *lead = g_string_new(stream->is_json ? (i ? ", " : "{") : (i ? "," : ""));
        g_ptr_array_add(stream->leads, lead);
        if (stream->is_json) {
            put_text(stream, lead, keys->pdata[i]);
            put(lead, ": ");
        } else {
            put(stream->line, lead->str);
            put_text(stream, stream->line, names[i]);
        }
    }
    print_line(stream, stream->is_json ? '[' : '\n');
    return stream;
}

static inline GString *begin_cell(struct table_stream *stream)
{
    const GString *lead = stream->leads->pdata[stream->column];
    if (stream->column == 0 && stream->is_json && stream->has_rows)
        put(stream->line, ",\n ");
    put_bytes(stream->line, lead->str, lead->len);
    return stream->line;
}

static inline void end_cell(struct table_stream *stream)
{
    if (++stream->column < stream->leads->len)
        return;
    print_line(stream, stream->is_json ? '}' : '\n');
    stream->column = 0;
    stream->has_rows = true;
}

void table_put_text(struct table_stream *stream, const char *text)
{
    GString *line = begin_cell(stream);
    if (text)
        put_text(stream, line, text);
    else if (stream->is_json)
        put(line, "null");
    end_cell(stream);
}

void table_put_number(struct table_stream *stream, int64_t value)
{
    put_integer(begin_cell(stream), value);
    end_cell(stream);
}

void table_put_integer(struct table_stream *stream, int64_t value)
{
    if (value == UNKNOWN)
        table_put_text(stream, NULL);
    else
        table_put_number(stream, value);
}

void table_put_cell(struct table_stream *stream, sqlite3_stmt *row, int column)
{
    int type = sqlite3_column_type(row, column);
    if (type == SQLITE_INTEGER) {
        table_put_number(stream, sqlite3_column_int64(row, column));
    } else if (type == SQLITE_FLOAT && stream->is_json) {
        double real = sqlite3_column_double(row, column);
        put_json_value(begin_cell(stream), isfinite(real) ? json_real(real) : json_null(), false);
        end_cell(stream);
    } else if (type == SQLITE_BLOB) {
        g_autofree char *digits = table_cell_text(row, column);
        table_put_text(stream, digits);
    } else {
        table_put_text(stream, query_text(row, column));
    }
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
