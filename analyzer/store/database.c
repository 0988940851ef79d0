/* A database is built in a draft, with no journal. If its name is free, the draft takes
 * it. Otherwise its tables are copied in one short transaction, which leaves the user's
 * tables untouched and lets SQLite keep faith with every other connection. */
#include "analyzer/store/database.h"

#include "analyzer/store/draft.h"
#include "analyzer/store/foreign.h"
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

/* A NULL path gives a database in memory. */
static sqlite3 *connect_to(const char *path, const char *file_system, GError **error)
{
    if (path && !foreign_check_journals(path, error))
        return NULL;
    /* Without the "./", SQLite gives names such as "file:x" a meaning of its own. */
    g_autofree char *name =
        path ? g_strconcat(g_path_is_absolute(path) ? "" : "./", path, NULL) : g_strdup(":memory:");
    g_autoptr(sqlite3) database = NULL;
    if (sqlite3_open_v2(name, &database,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | SQLITE_OPEN_URI,
                        file_system) != SQLITE_OK) {
        errno = sqlite3_system_errno(database);
        error_system(error, path ? path : name, "open it");
        return NULL;
    }
    sqlite3_busy_timeout(database, BUSY_WAIT_MS);
    /* The file may be a stranger's. */
    sqlite3_db_config(database, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    return g_steal_pointer(&database);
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
    g_autoptr(sqlite3) database = connect_to(path, NULL, error);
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
    g_autoptr(sqlite3) database = connect_to(path, NULL, error);
    return database && check_ours(database, path, true, error) ? g_steal_pointer(&database) : NULL;
}

static bool exists(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0;
}

/* Takes from `mode` whatever would let in somebody whom a trace keeps out. */
static bool restrict_access(const char *path, mode_t mode, const char *const *traces,
                            GError **error)
{
    struct stat own, trace;
    if (stat(path, &own) != 0)
        return error_system(error, path, "examine it");
    for (; *traces; traces++) {
        if (stat(*traces, &trace) != 0 || !S_ISREG(trace.st_mode))
            trace = (struct stat){0};
        mode_t everybody = trace.st_mode & (trace.st_mode >> 3) & S_IROTH;
        mode_t group = trace.st_gid == own.st_gid ? trace.st_mode & S_IRGRP : everybody;
        mode &= S_IRWXU | (group ? S_IRWXG : 0) | (everybody ? S_IRWXO : 0);
    }
    return mode == (own.st_mode & ACCESSPERMS) || chmod(path, mode) == 0 ||
           error_system(error, path, "make it as private as the trace");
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

static const int ending_signals[] = {DRAFT_ENDING_SIGNALS};
static sigset_t deferred; /* those of them that database_replace is holding back */

bool database_is_interrupted(void)
{
    sigset_t pending;
    sigpending(&pending);
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++) {
        if (sigismember(&pending, ending_signals[i]) && sigismember(&deferred, ending_signals[i]))
            return true;
    }
    return false;
}

static int is_interrupted(void *data G_GNUC_UNUSED)
{
    return database_is_interrupted();
}

static void defer_signals(void)
{
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (size_t i = 0; i < G_N_ELEMENTS(ending_signals); i++) {
        struct sigaction action;
        if (sigaction(ending_signals[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN &&
            !sigismember(&blocked, ending_signals[i]))
            sigaddset(&deferred, ending_signals[i]);
    }
    pthread_sigmask(SIG_BLOCK, &deferred, NULL);
}

/* auto_vacuum makes the file shrink with its contents, and forget the earlier trace. */
#define NEW_FILE_SETTINGS "PRAGMA page_size = 16384; PRAGMA auto_vacuum = FULL;"

static bool write_draft(const struct draft *draft, database_filler *fill, void *data,
                        GError **error)
{
    g_autoptr(sqlite3) database = connect_to(draft->path, "unix-none", error);
    if (!database)
        return false;
    sqlite3_progress_handler(database, STEPS_BETWEEN_SIGNAL_CHECKS, is_interrupted, NULL);
    /* Only pages that were there before go to a journal, so this one stays empty. */
    query_execute(database, "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF", error);
    if (query_execute(database, NEW_FILE_SETTINGS "BEGIN", error) &&
        create_and_fill(database, fill, data, error) && query_execute(database, "COMMIT", error))
        return true;

    /* The user knows it by the name that it was to get. */
    g_autofree char *name = g_path_get_basename(draft->path);
    if (g_str_has_prefix((*error)->message, name)) {
        g_autoptr(GError) failure = g_steal_pointer(error);
        error_fail(error, "%s%s", draft->target, failure->message + strlen(name));
    }
    return false;
}

static bool publish(struct draft *draft, const char *const *traces, GError **error)
{
    mode_t mask = umask(0077);
    umask(mask);
    return restrict_access(draft->path, DEFFILEMODE & ~mask, traces, error) &&
           draft_publish(draft, error);
}

static bool copy_tables(sqlite3 *database, void *data G_GNUC_UNUSED, GError **error)
{
    return query_execute_results(database, replace_sql, "copy_own", error);
}

static void attach_draft(sqlite3 *database, const struct draft *draft, GError **error)
{
    g_autofree char *escaped = g_uri_escape_string(draft->path, NULL, FALSE);
    g_autoptr(sqlite3_stmt) attach = query_named(database, replace_sql, "attach", error);
    query_bind_text(attach, ":path", escaped);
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

static bool write_over(const struct draft *draft, const char *const *traces, GError **error)
{
    struct stat status;
    g_autoptr(sqlite3) database = open_to_replace(draft->target, error);
    if (!database)
        return false;
    if (stat(draft->target, &status) != 0)
        return error_system(error, draft->target, "examine it");
    if (!restrict_access(draft->target, status.st_mode & ACCESSPERMS, traces, error))
        return false;

    sqlite3_progress_handler(database, STEPS_BETWEEN_SIGNAL_CHECKS, is_interrupted, NULL);
    if (!holds_users_work(database, error))
        query_execute(database, "PRAGMA synchronous = OFF", error);
    if (status.st_size == 0)
        query_execute(database, NEW_FILE_SETTINGS, error);
    query_execute(database, "PRAGMA foreign_keys = OFF; PRAGMA secure_delete = FAST", error);
    attach_draft(database, draft, error);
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
    struct draft draft;
    signal(SIGXFSZ, SIG_IGN);
    bool done = draft_begin(&draft, path, error);
    defer_signals();
    done = done && write_draft(&draft, fill, data, error) &&
           (exists(path) ? write_over(&draft, traces, error) : publish(&draft, traces, error));
    draft_end(&draft);
    pthread_sigmask(SIG_UNBLOCK, &deferred, NULL);
    sigemptyset(&deferred);
    return done;
}

sqlite3 *database_temporary(database_filler *fill, void *data, GError **error)
{
    g_autoptr(sqlite3) database = connect_to(NULL, NULL, error);
    bool done = query_execute(database, "BEGIN", error) &&
                create_and_fill(database, fill, data, error) &&
                query_execute(database, "COMMIT", error);
    return done ? g_steal_pointer(&database) : NULL;
}

bool database_scratch(const char *path, database_filler *fill, void *data, GError **error)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0)
        return error_system(error, path, "create it");
    close(descriptor);
    return write_draft(&(struct draft){(char *)path, path, -1}, fill, data, error);
}
