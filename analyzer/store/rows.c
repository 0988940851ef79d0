/* Inserts rows by letting SQLite select them from a virtual table over a buffer,
 * which saves binding each cell and starting a statement for each row. */
#include "analyzer/store/rows.h"

#include "formats/catalog.h"
#include "formats/text.h"

#include <string.h>

enum {
    BATCH_ROWS = 1024
};

struct cell {
    int type; /* SQLITE_INTEGER, SQLITE_TEXT, SQLITE_BLOB or SQLITE_NULL */
    union {
        int64_t integer;
        const char *text;
    };
};

struct rows {
    sqlite3 *database;
    sqlite3_stmt *insert;
    GError **error;
    char *buffer_name, *declaration;
    size_t columns;
    struct cell *cells, *next, *limit;
    GStringChunk *texts;
    int64_t *repeats; /* or NULL */
};

struct buffer_table {
    sqlite3_vtab base;
    struct rows *rows;
};

struct buffer_cursor {
    sqlite3_vtab_cursor base;
    const struct rows *rows;
    const struct cell *row;
};

static int buffer_connect(sqlite3 *database, void *data, int argc G_GNUC_UNUSED,
                          const char *const *argv G_GNUC_UNUSED, sqlite3_vtab **result,
                          char **message G_GNUC_UNUSED)
{
    struct rows *rows = data;
    int code = sqlite3_declare_vtab(database, rows->declaration);
    if (code == SQLITE_OK) {
        struct buffer_table *table = g_new0(struct buffer_table, 1);
        table->rows = rows;
        *result = &table->base;
    }
    return code;
}

static int buffer_disconnect(sqlite3_vtab *table)
{
    g_free(table);
    return SQLITE_OK;
}

static int buffer_plan(sqlite3_vtab *table G_GNUC_UNUSED, sqlite3_index_info *plan G_GNUC_UNUSED)
{
    return SQLITE_OK;
}

static int buffer_open(sqlite3_vtab *table, sqlite3_vtab_cursor **result)
{
    struct buffer_cursor *cursor = g_new0(struct buffer_cursor, 1);
    cursor->rows = ((struct buffer_table *)table)->rows;
    *result = &cursor->base;
    return SQLITE_OK;
}

static int buffer_close(sqlite3_vtab_cursor *cursor)
{
    g_free(cursor);
    return SQLITE_OK;
}

static int buffer_rewind(sqlite3_vtab_cursor *base, int plan G_GNUC_UNUSED,
                         const char *plan_text G_GNUC_UNUSED, int argc G_GNUC_UNUSED,
                         sqlite3_value **argv G_GNUC_UNUSED)
{
    struct buffer_cursor *cursor = (struct buffer_cursor *)base;
    cursor->row = cursor->rows->cells;
    return SQLITE_OK;
}

static int buffer_advance(sqlite3_vtab_cursor *base)
{
    struct buffer_cursor *cursor = (struct buffer_cursor *)base;
    cursor->row += cursor->rows->columns;
    return SQLITE_OK;
}

static int buffer_at_end(sqlite3_vtab_cursor *base)
{
    struct buffer_cursor *cursor = (struct buffer_cursor *)base;
    return cursor->row == cursor->rows->next;
}

static int buffer_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const struct cell *cell = ((struct buffer_cursor *)base)->row + column;
    if (cell->type == SQLITE_INTEGER)
        sqlite3_result_int64(context, cell->integer);
    else if (cell->type == SQLITE_TEXT)
        sqlite3_result_text(context, cell->text, -1, SQLITE_STATIC);
    else if (cell->type == SQLITE_BLOB)
        sqlite3_result_blob64(context, cell->text, strlen(cell->text), SQLITE_STATIC);
    return SQLITE_OK;
}

static int buffer_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    struct buffer_cursor *cursor = (struct buffer_cursor *)base;
    *rowid = cursor->row - cursor->rows->cells;
    return SQLITE_OK;
}

static const sqlite3_module buffer_module = {
    .xConnect = buffer_connect,
    .xBestIndex = buffer_plan,
    .xDisconnect = buffer_disconnect,
    .xOpen = buffer_open,
    .xClose = buffer_close,
    .xFilter = buffer_rewind,
    .xNext = buffer_advance,
    .xEof = buffer_at_end,
    .xColumn = buffer_column,
    .xRowid = buffer_rowid,
};

static size_t count_columns(sqlite3 *database, const char *table, GError **error)
{
    g_autofree char *sql = g_strconcat("SELECT * FROM ", table, NULL);
    g_autoptr(sqlite3_stmt) statement = query_prepare(database, sql, error);
    return statement ? (size_t)sqlite3_column_count(statement) : 1;
}

struct rows *rows_begin(sqlite3 *database, const char *table, GError **error)
{
    struct rows *rows = g_new0(struct rows, 1);
    rows->database = database;
    rows->error = error;
    rows->columns = count_columns(database, table, error);
    rows->next = rows->cells = g_new(struct cell, rows->columns * BATCH_ROWS);
    rows->limit = rows->cells + rows->columns * BATCH_ROWS;
    rows->texts = g_string_chunk_new(1 << 16);

    GString *declaration = g_string_new("CREATE TABLE buffer(c0");
    for (size_t i = 1; i < rows->columns; i++)
        g_string_append_printf(declaration, ", c%zu", i);
    rows->declaration = g_string_free(g_string_append_c(declaration, ')'), FALSE);

    rows->buffer_name = g_strconcat("buffer_of_", table, NULL);
    if (sqlite3_create_module(database, rows->buffer_name, &buffer_module, rows) != SQLITE_OK)
        query_fail(database, error);
    /* OR FAIL spares SQLite a journal of each statement. */
    g_autofree char *sql =
        g_strconcat("INSERT OR FAIL INTO ", table, " SELECT * FROM ", rows->buffer_name, NULL);
    rows->insert = query_prepare(database, sql, error);
    return rows;
}

void rows_skip_repeats(struct rows *rows, int64_t *repeats)
{
    if (!rows->insert)
        return;
    g_autofree char *sql =
        g_strconcat("INSERT OR IGNORE", strstr(sqlite3_sql(rows->insert), " INTO "), NULL);
    sqlite3_finalize(rows->insert);
    rows->insert = query_prepare(rows->database, sql, rows->error);
    rows->repeats = repeats;
}

static void flush(struct rows *rows)
{
    g_assert((size_t)(rows->next - rows->cells) % rows->columns == 0);
    query_next(rows->insert, rows->error);
    if (rows->repeats)
        *rows->repeats +=
            (rows->next - rows->cells) / (int64_t)rows->columns - sqlite3_changes(rows->database);
    rows->next = rows->cells;
    g_string_chunk_clear(rows->texts);
}

bool rows_end(struct rows *rows)
{
    flush(rows);
    bool stored = !*rows->error;
    sqlite3_finalize(rows->insert);
    sqlite3_create_module(rows->database, rows->buffer_name, NULL, NULL);
    g_string_chunk_free(rows->texts);
    g_free(rows->buffer_name);
    g_free(rows->declaration);
    g_free(rows->cells);
    g_free(rows);
    return stored;
}

static inline void put(struct rows *rows, struct cell cell)
{
    *rows->next++ = cell;
    if (rows->next == rows->limit)
        flush(rows);
}

void rows_integers(struct rows *rows, const int64_t *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put(rows, (struct cell){.type = values[i] == UNKNOWN ? SQLITE_NULL : SQLITE_INTEGER,
                                .integer = values[i]});
}

void rows_exact_text(struct rows *rows, const char *text)
{
    struct cell cell = {.type = SQLITE_NULL};
    if (text) {
        cell.type = g_utf8_validate(text, -1, NULL) ? SQLITE_TEXT : SQLITE_BLOB;
        cell.text = g_string_chunk_insert(rows->texts, text);
    }
    put(rows, cell);
}

void rows_text(struct rows *rows, const char *text)
{
    g_autofree char *valid = text ? text_valid(text) : NULL;
    rows_exact_text(rows, valid);
}
