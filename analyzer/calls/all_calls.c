/* SQLite's side of all_calls: an eponymous table whose cursors are scans. */
#include "analyzer/calls/all_calls.h"

#include "analyzer/calls/all_calls.sql.h"
#include "analyzer/calls/constraints.h"
#include "analyzer/calls/id_times.h"
#include "analyzer/calls/trace_input.h"
#include "analyzer/store/catalog_tables.h"
#include "analyzer/store/database.h"
#include "analyzer/store/meta.h"

/* One analysis of one trace. A connection may outlive it. */
struct edition {
    char *key;
    char *trace_path;
    struct catalog *catalog;
    struct selection selection;
    /* A source has one reading at a time, so each open cursor has its own. */
    GPtrArray *idle_inputs;
    GArray *id_times; /* NULL until needed */
};

struct table {
    sqlite3_vtab base;
    sqlite3 *database;
    const char *trace_path;
    struct edition *edition; /* counted by reference, or NULL */
};

struct cursor {
    sqlite3_vtab_cursor base;
    struct edition *edition;
    struct trace_input *input;
    struct scan *scan;
    const struct call *call; /* NULL at the end */
};

static void clear_edition(void *data)
{
    struct edition *edition = data;
    g_ptr_array_unref(edition->idle_inputs);
    g_clear_pointer(&edition->id_times, g_array_unref);
    selection_clear(&edition->selection);
    catalog_free(edition->catalog);
    g_free(edition->trace_path);
    g_free(edition->key);
}

static void release_edition(struct edition *edition)
{
    g_rc_box_release_full(edition, clear_edition);
}

static void free_input(void *input)
{
    trace_input_free(input);
}

static int fail(sqlite3_vtab *table, const GError *error)
{
    sqlite3_free(table->zErrMsg);
    table->zErrMsg = sqlite3_mprintf("all_calls: %s", error->message);
    return SQLITE_ERROR;
}

static char *find_trace(const struct table *table, GError **error)
{
    if (table->trace_path)
        return g_strdup(table->trace_path);
    const char *database_path = sqlite3_db_filename(table->database, "main");
    if (query_value(table->database, "PRAGMA main.application_id", error) !=
        DATABASE_APPLICATION_ID) {
        if (!*error)
            error_fail(error, "the main database is not one of tranalyze; open trace.db itself");
        return NULL;
    }
    char *path = meta_find_trace(table->database, database_path, error);
    g_autofree char *source = meta_lost_trace(table->database, database_path, error);
    if (path || *error)
        return path;
    if (source && g_file_test(source, G_FILE_TEST_EXISTS))
        error_fail(error, "%s is no longer the trace that was analyzed; analyze it again", source);
    else
        error_fail(error, "the trace %s is gone; put it beside the database, or query kept_calls",
                   source ? source : "behind this database");
    return NULL;
}

static bool update_edition(struct table *table, GError **error)
{
    g_autofree char *trace_path = find_trace(table, error);
    g_autofree char *identity = meta_text(table->database, "source_identity", error);
    g_autofree char *narrowing = meta_text(table->database, "narrowing", error);
    if (*error)
        return false;
    g_autofree char *key = g_strjoin("\n", trace_path, identity, narrowing, NULL);
    if (table->edition && strcmp(table->edition->key, key) == 0)
        return true;

    g_clear_pointer(&table->edition, release_edition);
    struct edition *edition = g_rc_box_new0(struct edition);
    edition->key = g_steal_pointer(&key);
    edition->trace_path = g_steal_pointer(&trace_path);
    edition->catalog = catalog_new();
    edition->idle_inputs = g_ptr_array_new_with_free_func(free_input);
    if (!store_load_catalog(table->database, edition->catalog, error) ||
        (narrowing && !selection_inherit(&edition->selection, narrowing, error))) {
        release_edition(edition);
        return false;
    }
    table->edition = edition;
    return true;
}

static int connect_table(sqlite3 *database, void *trace_path, int argc G_GNUC_UNUSED,
                         const char *const *argv G_GNUC_UNUSED, sqlite3_vtab **result,
                         char **message G_GNUC_UNUSED)
{
    int code = sqlite3_declare_vtab(database, all_calls_sql);
    if (code != SQLITE_OK)
        return code;
    struct table *table = g_new0(struct table, 1);
    table->database = database;
    table->trace_path = trace_path;
    *result = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *base)
{
    struct table *table = (struct table *)base;
    g_clear_pointer(&table->edition, release_edition);
    g_free(table);
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *base, sqlite3_vtab_cursor **result)
{
    struct table *table = (struct table *)base;
    g_autoptr(GError) error = NULL;
    if (!update_edition(table, &error))
        return fail(base, error);
    struct edition *edition = table->edition;
    struct trace_input *input =
        edition->idle_inputs->len > 0
            ? g_ptr_array_steal_index_fast(edition->idle_inputs, 0)
            : trace_input_open(table->database, edition->catalog, edition->trace_path,
                               &edition->selection, &error);
    if (!input)
        return fail(base, error);
    struct cursor *cursor = g_new0(struct cursor, 1);
    cursor->edition = g_rc_box_acquire(edition);
    cursor->input = input;
    *result = &cursor->base;
    return SQLITE_OK;
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    g_clear_pointer(&cursor->scan, scan_free);
    g_ptr_array_add(cursor->edition->idle_inputs, cursor->input);
    release_edition(cursor->edition);
    g_free(cursor);
    return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    g_autoptr(GError) error = NULL;
    cursor->call = scan_next(cursor->scan, &error);
    return error ? fail(base->pVtab, error) : SQLITE_OK;
}

/* A call begins where its id says, and no earlier than its parent's says. */
static void limit_start_by_ids(const struct cursor *cursor, struct call_filter *filter)
{
    struct range ids = filter->ranges[CALL_ID], parents = filter->ranges[CALL_PARENT];
    if (ids.low == INT64_MIN && ids.high == INT64_MAX && parents.low <= 0)
        return;
    struct edition *edition = cursor->edition;
    if (!edition->id_times)
        edition->id_times = id_times_new(cursor->input->source);
    struct range times = id_times_find(edition->id_times, ids);
    struct range *start = &filter->ranges[CALL_START];
    start->low = MAX(start->low, MAX(times.low, id_times_find(edition->id_times, parents).low));
    /* A narrowing's window cuts off the start of a call. */
    start->high = MIN(start->high, MAX(times.high, edition->selection.from_ns));
}

static int start_scan(sqlite3_vtab_cursor *base, int plan_number G_GNUC_UNUSED, const char *plan,
                      int count, sqlite3_value **values)
{
    struct cursor *cursor = (struct cursor *)base;
    struct call_filter filter = constraints_filter(plan, count, values, cursor->input->catalog);
    limit_start_by_ids(cursor, &filter);
    g_clear_pointer(&cursor->scan, scan_free);
    cursor->scan = scan_new(cursor->input->source, cursor->input->narrowing, &filter);
    return next_row(base);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return !((struct cursor *)base)->call;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const struct cursor *cursor = (struct cursor *)base;
    const struct call *call = cursor->call;
    /* The catalog's texts outlive any row, but not every value that SQLite makes of one. */
    if (column == NAME_COLUMN)
        sqlite3_result_text(context, trace_input_function(cursor->input, call->function_id)->name,
                            -1, SQLITE_TRANSIENT);
    else if (call_column_at(column) == CALL_ENDED)
        sqlite3_result_text(context, ended_name((enum ended)call->ended), -1, SQLITE_STATIC);
    else if (call_column(call, call_column_at(column)) != UNKNOWN)
        sqlite3_result_int64(context, call_column(call, call_column_at(column)));
    return SQLITE_OK;
}

static int give_rowid(sqlite3_vtab_cursor *base, sqlite3_int64 *rowid)
{
    *rowid = ((struct cursor *)base)->call->id;
    return SQLITE_OK;
}

int all_calls_register(sqlite3 *database, const char *trace_path)
{
    static const sqlite3_module module = {
        .xConnect = connect_table,
        .xBestIndex = constraints_choose,
        .xDisconnect = disconnect_table,
        .xOpen = open_cursor,
        .xClose = close_cursor,
        .xFilter = start_scan,
        .xNext = next_row,
        .xEof = is_at_end,
        .xColumn = give_column,
        .xRowid = give_rowid,
    };
    return sqlite3_create_module_v2(database, "all_calls", &module, g_strdup(trace_path), g_free);
}
