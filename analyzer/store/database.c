/* A database is built in a draft, with no journal. If its name is free, the draft takes
 * it. Otherwise its tables are copied in one short transaction, which leaves the user's
 * tables untouched and lets SQLite keep faith with every other connection. */
#include "analyzer/store/database.h"

#include "analyzer/store/draft_vfs.h"
#include "analyzer/store/foreign.h"
#include "analyzer/store/interruption.h"
#include "analyzer/store/replace.sql.h"
#include "analyzer/store/schema.sql.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    BUSY_WAIT_MS = 5000,
    STEPS_BETWEEN_SIGNAL_CHECKS = 100000,
};

char *database_path_for(const char *trace_path)
{
    g_autofree char *stem = g_strdup(trace_path);
    char *slash = strrchr(stem, '/');
    char *name = slash ? slash + 1 : stem;
    char *dot = strrchr(name, '.');
    bool is_old = dot && dot != name && strcmp(dot, ".old") == 0;
    if (is_old) {
        *dot = '\0';
        dot = strrchr(name, '.');
    }
    /* A number is no extension: trace.1 and trace.2 must not share a database. */
    if (dot && dot != name && dot[1 + strspn(dot + 1, "0123456789")] != '\0')
        *dot = '\0';
    return g_strconcat(stem, is_old ? ".old.db" : ".db", NULL);
}

bool database_is_sqlite(const char *path)
{
    static const char magic[] = "SQLite format 3";
    char start[sizeof magic];
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool matches = read(descriptor, start, sizeof start) == sizeof start &&
                   memcmp(start, magic, sizeof magic) == 0;
    close(descriptor);
    return matches;
}

/* `name` is SQLite's, and `path` the user's. */
static sqlite3 *connect_as(const char *name, const char *path, GError **error)
{
    g_autoptr(sqlite3) database = NULL;
    if (sqlite3_open_v2(name, &database,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI,
                        NULL) != SQLITE_OK) {
        errno = sqlite3_system_errno(database);
        error_system(error, path, "open it");
        return NULL;
    }
    sqlite3_busy_timeout(database, BUSY_WAIT_MS);
    /* The file may be a stranger's. */
    sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    return g_steal_pointer(&database);
}

static sqlite3 *connect_to(const char *path, GError **error)
{
    /* Without the "./", SQLite gives names such as "file:x" a meaning of its own. */
    g_autofree char *name = g_strconcat(g_path_is_absolute(path) ? "" : "./", path, NULL);
    return foreign_check_journals(path, error) ? connect_as(name, path, error) : NULL;
}

/* An empty database, as "sqlite3 trace.db" leaves one, is anybody's to fill. */
static bool check_ours(sqlite3 *database, const char *path, bool replacing, GError **error)
{
    int64_t id = query_value(database, "PRAGMA application_id", error);
    int64_t version = query_value(database, "PRAGMA user_version", error);
    int64_t objects = query_value(database, "SELECT count(*) FROM sqlite_schema", error);
    if (*error)
        return false;
    if (id != DATABASE_APPLICATION_ID && !(replacing && id == 0 && objects == 0))
        return error_fail(error, "%s: this is not a database of tranalyze%s", path,
                          replacing ? ", so it is left alone; choose another name with -o" : "");
    if (version > DATABASE_VERSION)
        return error_fail(error, "%s: a newer tranalyze wrote this database; upgrade to use it",
                          path);
    return foreign_check_tables(database, path, schema_sql, error);
}

sqlite3 *database_open(const char *path, GError **error)
{
    g_autoptr(sqlite3) database = connect_to(path, error);
    bool is_usable = database && check_ours(database, path, false, error) &&
                     foreign_restore_views(database, schema_sql, error);
    return is_usable ? g_steal_pointer(&database) : NULL;
}

static sqlite3 *open_to_replace(const char *path, GError **error)
{
    struct stat status;
    if (stat(path, &status) != 0 || access(path, R_OK | W_OK) != 0) {
        error_system(error, path, "write it");
        return NULL;
    }
    if (!S_ISREG(status.st_mode) || (status.st_size > 0 && !database_is_sqlite(path))) {
        error_fail(error,
                   "%s: this is not a database of tranalyze, so it is left alone; "
                   "choose another name with -o",
                   path);
        return NULL;
    }
    g_autoptr(sqlite3) database = connect_to(path, error);
    return database && check_ours(database, path, true, error) ? g_steal_pointer(&database) : NULL;
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

/* Takes from `mode` whatever would let in somebody whom a trace keeps out. */
static mode_t as_private_as(const char *const *traces, const struct stat *own, mode_t mode)
{
    for (struct stat trace; *traces; traces++) {
        if (stat(*traces, &trace) != 0 || !S_ISREG(trace.st_mode))
            trace = (struct stat){0};
        mode_t everybody = trace.st_mode & (trace.st_mode >> 3) & S_IROTH;
        mode_t group = trace.st_gid == own->st_gid ? trace.st_mode & S_IRGRP : everybody;
        mode &= S_IRWXU | (group ? S_IRWXG : 0) | (everybody ? S_IRWXO : 0);
    }
    return mode;
}

static bool create_and_fill(sqlite3 *database, database_filler *fill, void *data, GError **error)
{
    g_autoptr(sqlite3_stmt) names = query_named(database, replace_sql, "names", error);
    g_autofree char *before = query_next(names, error) ? g_strdup(query_text(names, 0)) : NULL;
    sqlite3_reset(names);
    g_autofree char *stamp = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                             DATABASE_APPLICATION_ID, DATABASE_VERSION);
    query_execute(database, stamp, error);
    if (!query_execute(database, schema_sql, error) || !fill(database, data, error))
        return false;
    g_autoptr(sqlite3_stmt) note = query_named(database, replace_sql, "note_own", error);
    query_bind_text(note, ":before", before);
    query_next(note, error);
    return !*error;
}

static int is_interrupted(void *data G_GNUC_UNUSED)
{
    return interruption_is_pending();
}

/* auto_vacuum makes the file shrink with its contents, and forget the earlier trace. */
#define NEW_FILE_SETTINGS "PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL;"

/* Gives the URI by which to read it. */
static char *write_draft(const struct draft *draft, off_t offset, database_filler *fill, void *data,
                         GError **error)
{
    g_autofree char *uri = draft_vfs_uri(draft, offset);
    g_autoptr(sqlite3) database = connect_as(uri, draft->target, error);
    if (!database)
        return NULL;
    sqlite3_progress_handler(database, STEPS_BETWEEN_SIGNAL_CHECKS, is_interrupted, NULL);
    /* Only pages that were there before go to a journal, so this one stays empty. */
    query_execute(database, "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF", error);
    bool is_whole = query_execute(database, NEW_FILE_SETTINGS "BEGIN", error) &&
                    create_and_fill(database, fill, data, error) &&
                    query_execute(database, "COMMIT", error);
    return is_whole ? g_strconcat(uri, "&immutable=1", NULL) : NULL;
}

/* False with no error: the name is taken, perhaps by a run that has just ended. */
static bool publish(const struct draft *draft, const char *const *traces, GError **error)
{
    if (exists(draft->target))
        return false;
    struct stat own;
    mode_t mask = umask(0077);
    umask(mask);
    if (fstat(draft->descriptor, &own) != 0)
        return error_system(error, draft->target, "examine it");
    mode_t mode = as_private_as(traces, &own, DEFFILEMODE & ~mask);
    if (mode != (own.st_mode & ACCESSPERMS) && fchmod(draft->descriptor, mode) != 0)
        return error_system(error, draft->target, "make it as private as the trace");
    /* SQLite would apply what a deleted database left behind to the new one. */
    static const char *const leftovers[] = {"-journal", "-wal", "-shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(leftovers); i++) {
        g_autofree char *path = g_strconcat(draft->target, leftovers[i], NULL);
        if (exists(path) && !exists(draft->target) && unlink(path) != 0 && errno != ENOENT)
            return error_system(error, path, "remove it");
    }
    return draft_publish(draft, 0) ||
           (errno != EEXIST && error_system(error, draft->target, "create it"));
}

static bool copy_tables(sqlite3 *database, void *data G_GNUC_UNUSED, GError **error)
{
    return query_execute_results(database, replace_sql, "copy_own", error);
}

static void attach_draft(sqlite3 *database, const char *uri, GError **error)
{
    g_autoptr(sqlite3_stmt) attach = query_named(database, replace_sql, "attach", error);
    query_bind_text(attach, ":uri", uri);
    query_next(attach, error);
}

/* Drops the product's tables and views. Returns the SQL of what the user had hung on them. */
static GPtrArray *drop_own(sqlite3 *database, GError **error)
{
    GPtrArray *attached = g_ptr_array_new_with_free_func(g_free);
    if (query_value(database, "PRAGMA application_id", error) != DATABASE_APPLICATION_ID)
        return attached;
    g_autoptr(sqlite3_stmt) theirs = query_named(database, replace_sql, "attached", error);
    while (query_next(theirs, error))
        g_ptr_array_add(attached, g_strdup(query_text(theirs, 0)));
    query_execute_results(database, replace_sql, "drop_own", error);
    return attached;
}

/* Waiting for the disk is worth it only for what cannot be made again from the trace. */
static bool holds_users_work(sqlite3 *database, GError **error)
{
    if (query_value(database, "PRAGMA application_id", error) != DATABASE_APPLICATION_ID)
        return false;
    g_autoptr(sqlite3_stmt) count = query_named(database, replace_sql, "count_foreign", error);
    return query_next(count, error) && query_integer(count, 0) > 0;
}

static bool write_over(const char *path, const char *draft_uri, const char *const *traces,
                       GError **error)
{
    struct stat status;
    g_autoptr(sqlite3) database = open_to_replace(path, error);
    if (!database)
        return false;
    if (stat(path, &status) != 0)
        return error_system(error, path, "examine it");
    mode_t mode = as_private_as(traces, &status, status.st_mode & ACCESSPERMS);
    if (mode != (status.st_mode & ACCESSPERMS) && chmod(path, mode) != 0)
        return error_system(error, path, "make it as private as the trace");

    sqlite3_progress_handler(database, STEPS_BETWEEN_SIGNAL_CHECKS, is_interrupted, NULL);
    if (!holds_users_work(database, error))
        query_execute(database, "PRAGMA synchronous = OFF", error);
    if (status.st_size == 0)
        query_execute(database, NEW_FILE_SETTINGS, error);
    query_execute(database, "PRAGMA foreign_keys = OFF; PRAGMA secure_delete = FAST", error);
    attach_draft(database, draft_uri, error);
    /* EXCLUSIVE waits for readers once; otherwise every spilled page would. */
    query_execute(database, "BEGIN EXCLUSIVE", error);
    g_autoptr(GPtrArray) attached = drop_own(database, error);
    if (!*error)
        create_and_fill(database, copy_tables, NULL, error);
    for (guint i = 0; i < attached->len && !*error; i++) {
        g_autoptr(sqlite3_stmt) create = query_prepare(database, attached->pdata[i], error);
        query_next(create, error);
        g_prefix_error(error, "cannot keep \"%s\": ", (const char *)attached->pdata[i]);
    }
    if (query_execute(database, "COMMIT", error))
        return true;
    /* After a failed write, it is the next reading that plays the journal back. */
    sqlite3_progress_handler(database, 0, NULL, NULL);
    sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
    sqlite3_exec(database, "PRAGMA user_version", NULL, NULL, NULL);
    return false;
}

bool database_replace(const char *path, const char *const *traces, database_filler *fill,
                      void *data, GError **error)
{
    /* A refusal should come before the long work. */
    if (exists(path))
        sqlite3_close_v2(open_to_replace(path, error));
    if (*error)
        return false;
    g_auto(Draft) draft = {0};
    if (!draft_begin(&draft, path, S_IRUSR | S_IWUSR))
        return error_system(error, path, "create it");
    (void)signal(SIGXFSZ, SIG_IGN);
    interruption_defer();
    g_autofree char *uri = write_draft(&draft, 0, fill, data, error);
    bool done = uri && (publish(&draft, traces, error) ||
                        (!*error && write_over(path, uri, traces, error)));
    interruption_allow();
    return done;
}

sqlite3 *database_temporary(database_filler *fill, void *data, GError **error)
{
    g_autoptr(sqlite3) database = connect_as(":memory:", "temporary database", error);
    bool done = query_execute(database, "BEGIN", error) &&
                create_and_fill(database, fill, data, error) &&
                query_execute(database, "COMMIT", error);
    return done ? g_steal_pointer(&database) : NULL;
}

char *database_scratch(const struct draft *draft, database_filler *fill, void *data, GError **error)
{
    return write_draft(draft, lseek(draft->descriptor, 0, SEEK_END), fill, data, error);
}
