/* SQLite's defensive mode keeps a file's SQL from having effects. This covers the rest:
 * SQL that never ends, and what SQLite does to the files that it finds beside a database. */
#include "analyzer/store/foreign.h"

#include "analyzer/store/foreign.sql.h"
#include "analyzer/symbols/regular_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_special(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

bool foreign_check_output(const char *path, GError **error)
{
    return !is_special(path) ||
           error_fail(error,
                      "%s: this is a link or no regular file, so it is left alone; remove it, "
                      "or name the output with -o",
                      path);
}

/* The journal of a transaction over several databases ends with a path, and then the magic
 * that it begins with. SQLite deletes the file of that path after a rollback. */
static bool names_another_file(const char *journal_path)
{
    static const uint8_t magic[] = {0xd9, 0xd5, 0x05, 0xf9, 0x20, 0xa1, 0x63, 0xd7};
    uint8_t end[sizeof magic];
    struct regular_file file = regular_file_open(journal_path);
    if (file.descriptor < 0)
        return false;
    ssize_t got = pread(file.descriptor, end, sizeof end, (off_t)(file.size_bytes - sizeof end));
    close(file.descriptor);
    return got == sizeof end && memcmp(end, magic, sizeof end) == 0;
}

bool foreign_check_journals(const char *path, GError **error)
{
    static const char *const suffixes[] = {"-journal", "-wal", "-shm"};
    /* SQLite looks beside what a link leads to. */
    g_autofree char *real_path = realpath(path, NULL);
    for (size_t i = 0; real_path && i < G_N_ELEMENTS(suffixes); i++) {
        g_autofree char *beside = g_strconcat(real_path, suffixes[i], NULL);
        /* Closing a descriptor of the -shm file would drop this process's locks on it. */
        if (is_special(beside) || (i == 0 && names_another_file(beside)))
            return error_fail(error, "%s: this is no journal that tranalyze left; move it away",
                              beside);
    }
    return true;
}

bool foreign_check_tables(sqlite3 *database, const char *path, const char *schema, GError **error)
{
    g_autoptr(sqlite3_stmt) row = query_named(database, foreign_sql, "false_tables", error);
    query_bind_text(row, ":schema", schema);
    if (query_next(row, error))
        error_fail(error, "%s: its %s is not a table; move it away and analyze the trace again",
                   path, query_text(row, 0));
    return !*error;
}

bool foreign_restore_views(sqlite3 *database, const char *schema, GError **error)
{
    g_autoptr(GPtrArray) scripts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(sqlite3_stmt) row = query_named(database, foreign_sql, "altered_views", error);
    query_bind_text(row, ":schema", schema);
    while (query_next(row, error))
        g_ptr_array_add(scripts, g_strconcat("CREATE TEMP ", query_text(row, 0), NULL));
    for (guint i = 0; i < scripts->len; i++) {
        g_autoptr(sqlite3_stmt) first = query_prepare(database, scripts->pdata[i], error);
        query_next(first, error);
    }
    return !*error;
}
