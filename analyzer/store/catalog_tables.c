/* Writes the catalog's tables, and reads them back. Both follow schema.sql's column order. */
#include "analyzer/store/catalog_tables.h"

#include "analyzer/store/rows.h"
#include "formats/text.h"

#include <string.h>

static void save_module(struct rows *rows, const void *thing)
{
    const struct module *module = thing;
    g_autofree char *build_id = text_hexadecimal(module->build_id);
    ROWS_INTEGERS(rows, module->id);
    rows_text(rows, module->path);
    rows_text(rows, build_id);
    ROWS_INTEGERS(rows, (int64_t)module->identity, (int64_t)module->file_bytes,
                  (int64_t)module->file_mtime_ns);
}

static void save_function(struct rows *rows, const void *thing)
{
    const struct function *function = thing;
    ROWS_INTEGERS(rows, function->id, rows_optional(function->place.module),
                  function->label ? UNKNOWN : (int64_t)function->place.address,
                  rows_optional(function->size_bytes));
    rows_text(rows, function->name);
    rows_text(rows, function->signature);
    rows_text(rows, function->symbol);
    rows_text(rows, function->file);
    ROWS_INTEGERS(rows, rows_optional(function->line), function->is_system,
                  rows_optional(function->process));
    rows_exact_text(rows, function->label);
}

static void save_process(struct rows *rows, const void *thing)
{
    const struct process *process = thing;
    ROWS_INTEGERS(rows, process->id, process->pid, rows_optional(process->parent));
    rows_text(rows, process->host);
    ROWS_INTEGERS(rows, process->rank);
    rows_text(rows, process->command);
    ROWS_INTEGERS(rows, process->start_ns, process->end_ns, process->exit_code, process->signal,
                  rows_optional(process->signal_thread), process->ended_by_exec,
                  rows_optional(process->creator_thread), (int64_t)process->run_id, process->image);
}

static void save_thread(struct rows *rows, const void *thing)
{
    const struct thread *thread = thing;
    ROWS_INTEGERS(rows, thread->id, rows_optional(thread->process), thread->tid);
    rows_text(rows, thread->name);
    rows_text(rows, thread->is_fiber ? "fiber" : "thread");
    ROWS_INTEGERS(rows, thread->start_ns, thread->end_ns, thread->cpu_ns,
                  rows_optional(thread->creator), thread->created_ns, (int64_t)thread->stack);
}

static void save_anomaly(struct rows *rows, const void *thing)
{
    const struct anomaly *anomaly = thing;
    rows_text(rows, anomaly_kind_name(anomaly->kind));
    ROWS_INTEGERS(rows, rows_optional(anomaly->thread), anomaly->count, anomaly->first_at_ns);
    rows_text(rows, anomaly->detail);
}

static bool save_list(sqlite3 *database, const char *table, const GPtrArray *list,
                      void (*save)(struct rows *, const void *), GError **error)
{
    struct rows *rows = rows_begin(database, table, error);
    for (guint i = 0; i < list->len; i++) {
        if (list->pdata[i])
            save(rows, list->pdata[i]);
    }
    return rows_end(rows);
}

bool store_save_catalog(sqlite3 *database, const struct catalog *catalog, GError **error)
{
    return save_list(database, "modules", catalog->modules, save_module, error) &&
           save_list(database, "functions", catalog->functions, save_function, error) &&
           save_list(database, "processes", catalog->processes, save_process, error) &&
           save_list(database, "threads", catalog->threads, save_thread, error) &&
           save_list(database, "anomalies", catalog->anomalies, save_anomaly, error);
}

/* A row on its way into the catalog. */
struct loading {
    struct catalog *catalog;
    sqlite3_stmt *row;
    int64_t processes, threads; /* how many there will be */
};

static const char *text_at(const struct loading *loading, int column)
{
    return catalog_text(loading->catalog, query_text(loading->row, column));
}

/* The user may have edited the tables, and an id is used as an index: one that
 * refers to nothing reads as none. */
static uint32_t id_at(const struct loading *loading, int column, int64_t greatest)
{
    int64_t id = query_integer(loading->row, column);
    return id > 0 && id <= greatest ? (uint32_t)id : 0;
}

static uint32_t load_module(const struct loading *loading)
{
    sqlite3_stmt *row = loading->row;
    struct module *module = catalog_add_module(loading->catalog, (uint64_t)query_integer(row, 3));
    module->path = text_at(loading, 1);
    if (query_text(row, 2) && !module->build_id)
        module->build_id = text_parse_hexadecimal(query_text(row, 2));
    module->file_bytes = (uint64_t)query_integer(row, 4);
    module->file_mtime_ns = (uint64_t)query_integer(row, 5);
    return module->id;
}

static uint32_t load_function(const struct loading *loading)
{
    sqlite3_stmt *row = loading->row;
    struct catalog *catalog = loading->catalog;
    const char *label = query_text(row, 11);
    struct place place = {id_at(loading, 1, catalog->modules->len - 1),
                          (uint64_t)query_integer(row, 2)};
    struct function *function =
        label ? catalog_add_labelled_function(catalog, label)
              : catalog_add_function(catalog, place, id_at(loading, 10, loading->processes));
    function->size_bytes = (uint64_t)sqlite3_column_int64(row, 3);
    function->name = query_text(row, 4) ? text_at(loading, 4) : "";
    function->signature = query_text(row, 5) ? text_at(loading, 5) : function->name;
    function->symbol = text_at(loading, 6);
    function->file = text_at(loading, 7);
    function->line = (uint32_t)sqlite3_column_int64(row, 8);
    function->is_system = sqlite3_column_int(row, 9);
    return function->id;
}

static uint32_t load_process(const struct loading *loading)
{
    sqlite3_stmt *row = loading->row;
    struct process *process = catalog_add_process(
        loading->catalog, (uint64_t)query_integer(row, 13), (uint32_t)query_integer(row, 14));
    process->pid = query_integer(row, 1);
    process->parent = id_at(loading, 2, loading->processes);
    process->host = text_at(loading, 3);
    process->rank = query_integer(row, 4);
    process->command = text_at(loading, 5);
    process->start_ns = query_integer(row, 6);
    process->end_ns = query_integer(row, 7);
    process->exit_code = query_integer(row, 8);
    process->signal = query_integer(row, 9);
    process->signal_thread = id_at(loading, 10, loading->threads);
    process->ended_by_exec = sqlite3_column_int(row, 11);
    process->creator_thread = id_at(loading, 12, loading->threads);
    return process->id;
}

static uint32_t load_thread(const struct loading *loading)
{
    sqlite3_stmt *row = loading->row;
    struct thread *thread = catalog_add_thread(
        loading->catalog, id_at(loading, 1, loading->processes), (uint64_t)query_integer(row, 10));
    thread->tid = query_integer(row, 2);
    thread->name = text_at(loading, 3);
    thread->is_fiber = g_strcmp0(query_text(row, 4), "fiber") == 0;
    thread->start_ns = query_integer(row, 5);
    thread->end_ns = query_integer(row, 6);
    thread->cpu_ns = query_integer(row, 7);
    thread->creator = id_at(loading, 8, loading->threads);
    thread->created_ns = query_integer(row, 9);
    return thread->process ? thread->id : 0;
}

static bool load_table(sqlite3 *database, const char *table, struct loading loading,
                       uint32_t (*load)(const struct loading *), GError **error)
{
    g_autofree char *sql = g_strconcat("SELECT * FROM ", table, " ORDER BY id", NULL);
    g_autoptr(sqlite3_stmt) row = query_prepare(database, sql, error);
    loading.row = row;
    for (uint32_t id = 1; query_next(row, error); id++) {
        if (load(&loading) != id || query_integer(row, 0) != id)
            return error_fail(error, "%s: the table %s was altered; analyze the trace again",
                              sqlite3_db_filename(database, "main"), table);
    }
    return !*error;
}

bool store_load_catalog(sqlite3 *database, struct catalog *catalog, GError **error)
{
    struct loading loading = {
        .catalog = catalog,
        .processes = query_value(database, "SELECT count(*) FROM processes", error),
        .threads = query_value(database, "SELECT count(*) FROM threads", error),
    };
    return load_table(database, "modules", loading, load_module, error) &&
           load_table(database, "processes", loading, load_process, error) &&
           load_table(database, "threads", loading, load_thread, error) &&
           load_table(database, "functions", loading, load_function, error);
}
