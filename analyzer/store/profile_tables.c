/* Writes a profile's rows. The tables of numbers have the columns of its row structs. */
#include "analyzer/store/profile_tables.h"

#include "analyzer/rebuild/conveyor.h"
#include "analyzer/store/rows.h"

#include <string.h>

enum {
    BATCH_BYTES = 192 * 1024,
    /* Room for the default cap's kept calls, so that names are found while they are written. */
    MAX_BATCHES = 128,
};

/* A time, and the estimate of overhead that is held within it. */
struct bound {
    size_t time, overhead;
};

#define FIELD(row, name) (offsetof(struct row, name) / sizeof(int64_t))
#define SELF_BOUND(row) \
    { \
        FIELD(row, self_ns), FIELD(row, overhead_ns) \
    }
#define TOTAL_BOUND(row) \
    { \
        FIELD(row, total_ns), FIELD(row, total_overhead_ns) \
    }

static const struct layout {
    const char *table; /* NULL: the rows wait for names */
    size_t row_bytes;
    struct bound bounds[2];
} layouts[] = {
    [ROW_PATH] = {"call_tree",
                  sizeof(struct path_row),
                  {SELF_BOUND(path_row), TOTAL_BOUND(path_row)}},
    [ROW_THREAD_FUNCTION] = {"thread_function_stats",
                             sizeof(struct thread_function_row),
                             {SELF_BOUND(thread_function_row), TOTAL_BOUND(thread_function_row)}},
    [ROW_OPEN_FRAME] = {.row_bytes = sizeof(struct open_frame_row)},
    [ROW_KEPT_CALL] = {.table = "kept_call_rows", .row_bytes = sizeof(struct kept_call_row)},
    [ROW_CALL_SITE] = {.row_bytes = sizeof(struct call_site_row)},
    [ROW_FUNCTION] = {.row_bytes = sizeof(struct function_row)},
    [ROW_BUCKET] = {.table = "duration_buckets", .row_bytes = sizeof(struct bucket_row)},
};

enum {
    ROW_KINDS = G_N_ELEMENTS(layouts)
};

struct batch {
    enum row_kind kind;
    size_t used_bytes;
    int64_t fields[BATCH_BYTES / sizeof(int64_t)];
};

struct store_profile {
    GArray *waiting[ROW_KINDS];
    struct batch *filling[ROW_KINDS];
    struct conveyor *writer;
    int has_failed;
    /* The writer's, while it runs. */
    sqlite3 *database;
    struct rows *tables[ROW_KINDS];
    GError *error;
    int64_t repeated_ids;
};

static int64_t held_within(int64_t overhead_ns, int64_t time_ns)
{
    return CLAMP(overhead_ns, 0, time_ns);
}

static void write_batch(void *data, void *page)
{
    struct store_profile *store = data;
    struct batch *batch = page;
    const struct layout *layout = &layouts[batch->kind];
    size_t fields = batch->used_bytes / sizeof(int64_t);
    for (size_t i = 0; i < G_N_ELEMENTS(layout->bounds) && layout->bounds[i].overhead; i++) {
        struct bound bound = layout->bounds[i];
        for (int64_t *row = batch->fields; row < batch->fields + fields;
             row += layout->row_bytes / sizeof(int64_t))
            row[bound.overhead] = held_within(row[bound.overhead], row[bound.time]);
    }
    rows_integers(store->tables[batch->kind], batch->fields, fields);
    g_atomic_int_set(&store->has_failed, store->error != NULL);
}

struct store_profile *store_profile_new(sqlite3 *database)
{
    struct store_profile *store = g_new0(struct store_profile, 1);
    store->database = database;
    for (size_t kind = 0; kind < ROW_KINDS; kind++) {
        store->waiting[kind] = g_array_new(FALSE, FALSE, (guint)layouts[kind].row_bytes);
        if (layouts[kind].table)
            store->tables[kind] = rows_begin(database, layouts[kind].table, &store->error);
    }
    rows_skip_repeats(store->tables[ROW_KEPT_CALL], &store->repeated_ids);
    store->writer = conveyor_new("rows", sizeof(struct batch), MAX_BATCHES, write_batch, store);
    return store;
}

static struct batch *empty_batch(struct store_profile *store, enum row_kind kind)
{
    struct batch *batch = conveyor_take(store->writer);
    batch->kind = kind;
    batch->used_bytes = 0;
    return batch;
}

void store_profile_take(void *data, enum row_kind kind, const void *rows, size_t count)
{
    struct store_profile *store = data;
    size_t row_bytes = layouts[kind].row_bytes;
    if (!layouts[kind].table) {
        g_array_append_vals(store->waiting[kind], rows, (guint)count);
        return;
    }
    for (const char *at = rows, *end = at + count * row_bytes; at < end;) {
        if (!store->filling[kind])
            store->filling[kind] = empty_batch(store, kind);
        struct batch *batch = store->filling[kind];
        size_t room_bytes = (BATCH_BYTES - batch->used_bytes) / row_bytes * row_bytes;
        size_t size_bytes = MIN(room_bytes, (size_t)(end - at));
        memcpy((char *)batch->fields + batch->used_bytes, at, size_bytes);
        batch->used_bytes += size_bytes;
        at += size_bytes;
        if (size_bytes == room_bytes)
            conveyor_send(store->writer, g_steal_pointer(&store->filling[kind]));
    }
}

bool store_profile_has_failed(struct store_profile *store)
{
    return g_atomic_int_get(&store->has_failed);
}

static void end_batches(struct store_profile *store)
{
    for (size_t kind = 0; kind < ROW_KINDS; kind++) {
        if (store->filling[kind])
            conveyor_send(store->writer, g_steal_pointer(&store->filling[kind]));
    }
}

static void stop_writer(struct store_profile *store)
{
    conveyor_finish(g_steal_pointer(&store->writer));
    for (size_t kind = 0; kind < ROW_KINDS; kind++) {
        if (store->tables[kind])
            rows_end(store->tables[kind]);
    }
}

static struct source_line line_of_call(struct catalog *catalog, struct symbols *symbols,
                                       int64_t site, int64_t caller)
{
    if (site <= 0)
        return (struct source_line){0};
    return symbols_call_line(symbols, catalog_site(catalog, (uint32_t)site),
                             caller > 0 ? catalog_function(catalog, (uint32_t)caller) : NULL);
}

struct located_site {
    struct call_site_row row;
    struct source_line line;
};

static int compare_sites(const void *left_item, const void *right_item)
{
    const struct located_site *left = left_item, *right = right_item;
    if (left->row.caller_id != right->row.caller_id)
        return left->row.caller_id < right->row.caller_id ? -1 : 1;
    if (left->row.callee_id != right->row.callee_id)
        return left->row.callee_id < right->row.callee_id ? -1 : 1;
    if (left->line.line != right->line.line)
        return left->line.line < right->line.line ? -1 : 1;
    return g_strcmp0(left->line.file, right->line.file);
}

static GArray *locate_sites(const GArray *rows, struct catalog *catalog, struct symbols *symbols)
{
    GArray *sites = g_array_sized_new(FALSE, FALSE, sizeof(struct located_site), rows->len);
    for (guint i = 0; i < rows->len; i++) {
        struct call_site_row row = g_array_index(rows, struct call_site_row, i);
        struct located_site site = {row,
                                    line_of_call(catalog, symbols, row.site_id, row.caller_id)};
        g_array_append_val(sites, site);
    }
    g_array_sort(sites, compare_sites);
    return sites;
}

static void put_line(struct rows *rows, struct source_line line)
{
    rows_text(rows, line.file);
    ROWS_INTEGERS(rows, rows_optional(line.line));
}

static bool write_sites(sqlite3 *database, const GArray *sites, GError **error)
{
    struct rows *rows = rows_begin(database, "call_sites", error);
    for (guint i = 0; i < sites->len;) {
        struct located_site sum = g_array_index(sites, struct located_site, i);
        while (++i < sites->len) {
            const struct located_site *next = &g_array_index(sites, struct located_site, i);
            if (compare_sites(&sum, next) != 0)
                break;
            sum.row.calls += next->row.calls;
            add_wrapping(&sum.row.total_ns, next->row.total_ns);
            add_wrapping(&sum.row.total_overhead_ns, next->row.total_overhead_ns);
        }
        ROWS_INTEGERS(rows, sum.row.caller_id, sum.row.callee_id);
        put_line(rows, sum.line);
        ROWS_INTEGERS(rows, sum.row.calls, sum.row.total_ns,
                      held_within(sum.row.total_overhead_ns, sum.row.total_ns));
    }
    return rows_end(rows);
}

/* Under a sampled clock, any call in which one tick fell seems to have taken all of it. */
static int64_t if_resolved(int64_t duration_ns, const struct catalog *catalog)
{
    return duration_ns / 2 < catalog->tick_ns ? UNKNOWN : duration_ns;
}

static bool write_functions(sqlite3 *database, const GArray *functions,
                            const struct catalog *catalog, GError **error)
{
    struct rows *rows = rows_begin(database, "function_stats", error);
    for (guint i = 0; i < functions->len; i++) {
        const struct function_row *row = &g_array_index(functions, struct function_row, i);
        ROWS_INTEGERS(rows, row->function_id);
        rows_text(rows, catalog_function(catalog, (uint32_t)row->function_id)->name);
        ROWS_INTEGERS(rows, row->calls, row->total_ns, row->self_ns, row->min_ns,
                      if_resolved(row->p50_ns, catalog), if_resolved(row->p90_ns, catalog),
                      if_resolved(row->p99_ns, catalog), if_resolved(row->p999_ns, catalog),
                      row->max_ns, row->max_at_ns, held_within(row->overhead_ns, row->self_ns),
                      held_within(row->total_overhead_ns, row->total_ns), UNKNOWN);
    }
    return rows_end(rows);
}

static bool write_open_frames(sqlite3 *database, const GArray *frames, struct catalog *catalog,
                              struct symbols *symbols, GError **error)
{
    struct rows *rows = rows_begin(database, "open_frames", error);
    for (guint i = 0; i < frames->len; i++) {
        const struct open_frame_row *row = &g_array_index(frames, struct open_frame_row, i);
        ROWS_INTEGERS(rows, row->thread_id, row->depth, row->call_id, row->function_id,
                      row->start_ns);
        put_line(rows, line_of_call(catalog, symbols, row->site_id, row->caller_id));
    }
    return rows_end(rows);
}

bool store_profile_finish(struct store_profile *store, struct catalog *catalog,
                          struct symbols *symbols, GError **error)
{
    end_batches(store);
    for (uint32_t id = 1; id < catalog->functions->len; id++)
        symbols_describe(symbols, catalog_function(catalog, id));
    g_autoptr(GArray) sites = locate_sites(store->waiting[ROW_CALL_SITE], catalog, symbols);

    stop_writer(store);
    if (store->error) {
        g_propagate_error(error, g_steal_pointer(&store->error));
        return false;
    }
    if (store->repeated_ids > 0)
        catalog_note(catalog, ANOMALY_DAMAGED, 0, store->repeated_ids, UNKNOWN,
                     "the trace is damaged: calls have the id of another, and are left out of "
                     "kept_calls");
    sqlite3 *database = store->database;
    return write_sites(database, sites, error) &&
           write_functions(database, store->waiting[ROW_FUNCTION], catalog, error) &&
           write_open_frames(database, store->waiting[ROW_OPEN_FRAME], catalog, symbols, error);
}

void store_profile_free(struct store_profile *store)
{
    if (store->writer) {
        end_batches(store);
        stop_writer(store);
    }
    for (size_t kind = 0; kind < ROW_KINDS; kind++)
        g_array_unref(store->waiting[kind]);
    g_clear_error(&store->error);
    g_free(store);
}
