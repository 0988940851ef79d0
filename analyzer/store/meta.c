/* Reads and writes the table meta. */
#include "analyzer/store/meta.h"

#include "analyzer/store/meta.sql.h"
#include "formats/catalog.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

static sqlite3_stmt *about_key(sqlite3 *database, const char *sql, const char *key, GError **error)
{
    sqlite3_stmt *statement = query_prepare(database, sql, error);
    query_bind_text(statement, ":key", key);
    return statement;
}

#define INSERT "INSERT OR REPLACE INTO meta VALUES (:key, :value)"
#define INSERT_BLOB "INSERT OR REPLACE INTO meta VALUES (:key, CAST(:value AS BLOB))"
#define SELECT "SELECT value FROM meta WHERE key = :key"

void meta_set_text(sqlite3 *database, const char *key, const char *value, GError **error)
{
    if (!value)
        return;
    g_autoptr(sqlite3_stmt) insert =
        about_key(database, g_utf8_validate(value, -1, NULL) ? INSERT : INSERT_BLOB, key, error);
    query_bind_text(insert, ":value", value);
    query_next(insert, error);
}

void meta_set_integer(sqlite3 *database, const char *key, int64_t value, GError **error)
{
    if (value == UNKNOWN)
        return;
    g_autoptr(sqlite3_stmt) insert = about_key(database, INSERT, key, error);
    query_bind_integer(insert, ":value", value);
    query_next(insert, error);
}

void meta_set_real(sqlite3 *database, const char *key, double value, GError **error)
{
    g_autoptr(sqlite3_stmt) insert = about_key(database, INSERT, key, error);
    query_bind_real(insert, ":value", value);
    query_next(insert, error);
}

char *meta_text(sqlite3 *database, const char *key, GError **error)
{
    g_autoptr(sqlite3_stmt) select = about_key(database, SELECT, key, error);
    return query_next(select, error) ? g_strdup(query_text(select, 0)) : NULL;
}

double meta_number(sqlite3 *database, const char *key, GError **error)
{
    g_autoptr(sqlite3_stmt) select = about_key(database, SELECT, key, error);
    return query_next(select, error) ? sqlite3_column_double(select, 0) : 0;
}

char *meta_file_identity(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return NULL;
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    /* Two quick runs can share a size and a time, but not a header. */
    char start[4096];
    ssize_t size_bytes = read(descriptor, start, sizeof start);
    close(descriptor);
    if (size_bytes < 0)
        return NULL;
    return g_strdup_printf("%jd %jd.%09ld %016" PRIx64, (intmax_t)status.st_size,
                           (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                           XXH3_64bits(start, (size_t)size_bytes));
}

bool meta_is(sqlite3 *database, const char *key, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *value = meta_text(database, key, &error);
    return g_strcmp0(value, expected) == 0;
}

uint64_t meta_file_hash(const char *path)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return 0;
    uint64_t hash = 0;
    char buffer[1 << 16];
    for (size_t size_bytes = 0; (size_bytes = fread(buffer, 1, sizeof buffer, file)) > 0;)
        hash = XXH3_64bits_withSeed(buffer, size_bytes, hash);
    (void)fclose(file);
    return hash;
}

bool meta_is_merged(sqlite3 *database)
{
    return meta_is(database, "source_format", "merged");
}

sqlite3_stmt *meta_traces(sqlite3 *database, GError **error)
{
    return query_named(database, meta_sql, meta_is_merged(database) ? "traces" : "trace", error);
}

static bool is_trace_of(sqlite3_stmt *row, const char *trace_path, bool may_be_copy)
{
    g_autofree char *identity = meta_file_identity(trace_path);
    const char *stored = query_text(row, 1);
    if (!identity || !stored)
        return false;
    /* A finished recording is known by its size and header, so a copy of it will do. */
    bool is_copy = sqlite3_column_int(row, 2) &&
                   strncmp(identity, stored, strcspn(identity, " ") + 1) == 0 &&
                   g_str_has_suffix(stored, strrchr(identity, ' '));
    return strcmp(identity, stored) == 0 || (is_copy && may_be_copy);
}

bool meta_has_source(sqlite3 *database, const char *trace_path, bool may_be_copy)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(sqlite3_stmt) row = query_named(database, meta_sql, "trace", &error);
    return query_next(row, &error) && is_trace_of(row, trace_path, may_be_copy);
}

char *meta_locate(sqlite3_stmt *row, const char *database_path)
{
    const char *source = query_text(row, 0);
    if (!source)
        return NULL;
    g_autofree char *folder = g_path_get_dirname(database_path);
    g_autofree char *name = g_path_get_basename(source);
    g_autofree char *beside = g_build_filename(folder, name, NULL);
    const char *places[] = {beside, source};
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(places); i++) {
        g_autofree char *path = g_strconcat(places[i / 2], i % 2 ? ".old" : "", NULL);
        if (is_trace_of(row, path, true))
            return g_steal_pointer(&path);
    }
    return NULL;
}

char *meta_lost_trace(sqlite3 *database, const char *database_path, GError **error)
{
    g_autoptr(sqlite3_stmt) row = meta_traces(database, error);
    while (query_next(row, error)) {
        g_autofree char *path = meta_locate(row, database_path);
        if (!path)
            return g_strdup(query_text(row, 0));
    }
    return NULL;
}

char *meta_find_trace(sqlite3 *database, const char *database_path, GError **error)
{
    if (meta_is_merged(database)) {
        g_autofree char *lost = meta_lost_trace(database, database_path, error);
        return lost || *error ? NULL : g_strdup(database_path);
    }
    g_autoptr(sqlite3_stmt) row = meta_traces(database, error);
    return query_next(row, error) ? meta_locate(row, database_path) : NULL;
}
