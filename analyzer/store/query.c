/* Runs SQL, and turns SQLite's failures into errors. */
#include "analyzer/store/query.h"

#include "formats/catalog.h"

#include <string.h>

#define QUERY_MARK "-- query: "

static const char *remedy(int code)
{
    switch (code) {
    case SQLITE_BUSY:
        return "; another program is using it, so end its transaction and try again";
    case SQLITE_CORRUPT:
        return "; move it away and analyze the trace again";
    case SQLITE_FULL:
    case SQLITE_IOERR:
        return "; check the free space and the limit on file size";
    default:
        return "";
    }
}

bool query_fail(sqlite3 *database, GError **error)
{
    if (*error)
        return false;
    const char *path = sqlite3_db_filename(database, "main");
    g_autofree char *name = g_path_get_basename(path && *path ? path : "temporary database");
    return error_fail(error, "%s: %s%s", name, sqlite3_errmsg(database),
                      remedy(sqlite3_errcode(database)));
}

sqlite3_stmt *query_prepare(sqlite3 *database, const char *sql, GError **error)
{
    sqlite3_stmt *statement = NULL;
    if (!*error && sqlite3_prepare_v2(database, sql, -1, &statement, NULL) != SQLITE_OK)
        query_fail(database, error);
    return statement;
}

static const char *section_start(const char *script, const char *name)
{
    g_autofree char *mark = g_strconcat(QUERY_MARK, name, "\n", NULL);
    const char *start = strstr(script, mark);
    return start ? start + strlen(mark) : NULL;
}

bool query_has_named(const char *script, const char *name)
{
    return section_start(script, name);
}

static char *section(const char *script, const char *name)
{
    const char *start = section_start(script, name);
    g_assert(start);
    const char *end = strstr(start, QUERY_MARK);
    return end ? g_strndup(start, (size_t)(end - start)) : g_strdup(start);
}

sqlite3_stmt *query_named(sqlite3 *database, const char *script, const char *name, GError **error)
{
    g_autofree char *sql = section(script, name);
    return query_prepare(database, sql, error);
}

bool query_execute(sqlite3 *database, const char *sql, GError **error)
{
    return !*error && (sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK ||
                       query_fail(database, error));
}

bool query_execute_named(sqlite3 *database, const char *script, const char *name, GError **error)
{
    g_autofree char *sql = section(script, name);
    return query_execute(database, sql, error);
}

bool query_execute_results(sqlite3 *database, const char *script, const char *name, GError **error)
{
    g_autoptr(GString) statements = g_string_new(NULL);
    g_autoptr(sqlite3_stmt) row = query_named(database, script, name, error);
    while (query_next(row, error))
        g_string_append(statements, query_text(row, 0));
    return query_execute(database, statements->str, error);
}

void query_bind_integer(sqlite3_stmt *statement, const char *parameter, int64_t value)
{
    int index = sqlite3_bind_parameter_index(statement, parameter);
    if (index && value == UNKNOWN)
        sqlite3_bind_null(statement, index);
    else if (index)
        sqlite3_bind_int64(statement, index, value);
}

void query_bind_real(sqlite3_stmt *statement, const char *parameter, double value)
{
    int index = sqlite3_bind_parameter_index(statement, parameter);
    if (index)
        sqlite3_bind_double(statement, index, value);
}

void query_bind_text(sqlite3_stmt *statement, const char *parameter, const char *value)
{
    int index = sqlite3_bind_parameter_index(statement, parameter);
    if (index)
        sqlite3_bind_text(statement, index, value, -1, SQLITE_TRANSIENT);
}

bool query_next(sqlite3_stmt *statement, GError **error)
{
    if (*error || !statement)
        return false;
    int code = sqlite3_step(statement);
    if (code == SQLITE_ROW)
        return true;
    if (code != SQLITE_DONE)
        query_fail(sqlite3_db_handle(statement), error);
    sqlite3_reset(statement);
    return false;
}

int64_t query_integer(sqlite3_stmt *statement, int column)
{
    return sqlite3_column_type(statement, column) == SQLITE_NULL
               ? UNKNOWN
               : sqlite3_column_int64(statement, column);
}

const char *query_text(sqlite3_stmt *statement, int column)
{
    return (const char *)sqlite3_column_text(statement, column);
}

int64_t query_value(sqlite3 *database, const char *sql, GError **error)
{
    g_autoptr(sqlite3_stmt) statement = query_prepare(database, sql, error);
    return query_next(statement, error) ? query_integer(statement, 0) : UNKNOWN;
}
