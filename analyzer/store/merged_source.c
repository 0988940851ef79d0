/* One trace is open at a time, with a catalog of its own, and its events are translated.
 * The calls of trace K of N, counting from 0, have the ids N times their own plus K. */
#include "analyzer/store/merged_source.h"

#include "analyzer/store/meta.h"

struct member {
    const char *path;
    int64_t start_ns;
    uint32_t first_process;
};

struct merged_source {
    struct source source;
    struct source_scope scope;
    GArray *members;
    guint number;      /* of the member being read */
    guint members_met; /* in any reading */
    struct catalog *own_catalog;
    struct source *own_source;
    GArray *sites, *threads; /* the whole's ids by the member's; 0 until needed */
    struct record_move move; /* of the member being read */
    bool has_strayed;        /* from what the database knows */
};

static const struct member *member_of(const struct merged_source *merged)
{
    return &g_array_index(merged->members, struct member, merged->number);
}

static uint32_t move_process(struct merged_source *merged, uint32_t id)
{
    uint32_t moved = id + member_of(merged)->first_process - 1;
    merged->has_strayed |= moved == 0 || moved >= merged->source.catalog->processes->len;
    return merged->has_strayed ? 1 : moved;
}

static struct place move_place(const struct merged_source *merged, struct place place)
{
    if (place.module) {
        uint64_t identity = catalog_module(merged->own_catalog, place.module)->identity;
        place.module = catalog_add_module(merged->source.catalog, identity)->id;
    }
    return place;
}

static uint32_t move_function(struct merged_source *merged, uint32_t id)
{
    struct catalog *catalog = merged->source.catalog;
    const struct function *own = catalog_function(merged->own_catalog, id);
    if (own->label)
        return catalog_add_labelled_function(catalog, own->label)->id;
    return catalog_add_function(catalog, move_place(merged, own->place),
                                own->process ? move_process(merged, own->process) : 0)
        ->id;
}

static uint32_t *slot_of(GArray *ids, uint32_t id)
{
    if (id >= ids->len)
        g_array_set_size(ids, id + 1);
    return &g_array_index(ids, uint32_t, id);
}

/* The loop over a run of records takes any site that the member has met by now. */
static void move_new_sites(struct merged_source *merged)
{
    for (uint32_t id = MAX(merged->sites->len, 1); id < merged->own_catalog->sites->len; id++) {
        const struct site *own = catalog_site(merged->own_catalog, id);
        *slot_of(merged->sites, id) =
            catalog_add_site(merged->source.catalog, move_function(merged, own->function),
                             move_place(merged, own->return_place),
                             move_place(merged, own->hook_place))
                ->id;
        merged->move.sites = &g_array_index(merged->sites, uint32_t, 0);
    }
}

static uint32_t move_thread(struct merged_source *merged, uint32_t id)
{
    uint32_t *moved = slot_of(merged->threads, id);
    if (!*moved) {
        const struct thread *own = catalog_thread(merged->own_catalog, id);
        *moved = catalog_add_thread(merged->source.catalog, move_process(merged, own->process),
                                    own->stack)
                     ->id;
    }
    return *moved;
}

static bool is_wanted(void *data, const struct thread *own, int64_t at_ns)
{
    struct merged_source *merged = data;
    const struct thread *thread =
        catalog_thread(merged->source.catalog, move_thread(merged, own->id));
    return !merged->scope.wanted ||
           merged->scope.wanted(merged->scope.data, thread, at_ns + member_of(merged)->start_ns);
}

static struct record_move move_of(const struct merged_source *merged, guint number)
{
    return (struct record_move){g_array_index(merged->members, struct member, number).start_ns,
                                merged->members->len, number, NULL};
}

static void close_member(struct merged_source *merged)
{
    g_clear_pointer(&merged->own_source, source_close);
    g_clear_pointer(&merged->own_catalog, catalog_free);
    g_array_set_size(merged->sites, 0);
    g_array_set_size(merged->threads, 0);
}

static void take_descriptions(struct merged_source *merged)
{
    struct catalog *own = merged->own_catalog, *whole = merged->source.catalog;
    for (guint i = 0; i < own->packed_names->len; i++)
        catalog_add_packed_names(whole, own->packed_names->pdata[i]);
    for (guint i = 0; i < own->announced_tests->len; i++) {
        struct announced_test test = g_array_index(own->announced_tests, struct announced_test, i);
        test.process = move_process(merged, test.process);
        test.at_ns += member_of(merged)->start_ns;
        test.name = catalog_text(whole, test.name);
        for (size_t j = 0; j < G_N_ELEMENTS(test.phases); j++)
            test.phases[j] = move_place(merged, test.phases[j]);
        g_array_append_val(whole->announced_tests, test);
    }
    merged->members_met++;
}

static bool open_member(struct merged_source *merged, GError **error)
{
    const struct member *member = member_of(merged);
    close_member(merged);
    merged->move = move_of(merged, merged->number);
    merged->own_catalog = catalog_new();
    merged->own_source = source_open(member->path, merged->own_catalog, error);
    if (!merged->own_source)
        return false;
    if (merged->number == merged->members_met)
        take_descriptions(merged);
    struct source_scope scope = {MAX(merged->scope.from_ns - member->start_ns, 0), is_wanted,
                                 merged};
    merged->own_source->start(merged->own_source, &scope);
    return true;
}

static void finish_member(struct merged_source *merged)
{
    const GPtrArray *anomalies = merged->own_catalog->anomalies;
    for (guint i = 0; i < anomalies->len; i++) {
        const struct anomaly *own = anomalies->pdata[i];
        catalog_note(merged->source.catalog, own->kind,
                     own->thread ? move_thread(merged, own->thread) : 0, own->count,
                     own->first_at_ns +
                         (own->first_at_ns == UNKNOWN ? 0 : member_of(merged)->start_ns),
                     own->detail);
    }
    merged->source.done_bytes += merged->own_source->total_bytes;
    close_member(merged);
    merged->number++;
}

static bool move_event(struct merged_source *merged, struct event *event, GError **error)
{
    event->thread = move_thread(merged, event->thread);
    event->at_ns += member_of(merged)->start_ns;
    move_new_sites(merged);
    if (event->site)
        event->site = merged->move.sites[event->site];
    if (event->function)
        event->function = move_function(merged, event->function);
    event->call_id = record_move_id(&merged->move, event->call_id);
    event->move = &merged->move;
    return !merged->has_strayed ||
           error_fail(error, "%s: it does not fit the merged database; merge again",
                      member_of(merged)->path);
}

static bool next(struct source *source, struct event *event, GError **error)
{
    struct merged_source *merged = (struct merged_source *)source;
    while (merged->number < merged->members->len) {
        if (!merged->own_source && !open_member(merged, error))
            return false;
        if (merged->own_source->next(merged->own_source, event, error))
            return move_event(merged, event, error);
        if (*error)
            return false;
        finish_member(merged);
    }
    return false;
}

static void start(struct source *source, const struct source_scope *scope)
{
    struct merged_source *merged = (struct merged_source *)source;
    close_member(merged);
    merged->scope = scope ? *scope : (struct source_scope){0};
    merged->number = 0;
    source->done_bytes = 0;
}

static void close_source(struct source *source)
{
    struct merged_source *merged = (struct merged_source *)source;
    close_member(merged);
    g_array_unref(merged->members);
    g_array_unref(merged->sites);
    g_array_unref(merged->threads);
    g_free(merged);
}

static void describe(struct source *source, sqlite3 *database, GError **error)
{
    int64_t start_ns =
        query_value(database, "SELECT value FROM meta WHERE key = 'start_realtime_ns'", error);
    source->start_realtime_ns = start_ns;
    source->total_bytes = (uint64_t)meta_number(database, "source_bytes", error);
    source->hook_cost = (struct hook_cost){(uint64_t)meta_number(database, "hook_samples", error),
                                           meta_number(database, "hook_inside_ns", error),
                                           meta_number(database, "hook_outside_ns", error),
                                           meta_number(database, "hook_spread_ns", error)};
    source->catalog->tick_ns = (int64_t)meta_number(database, "tick_ns", error);
    source->may_underflow =
        query_value(database, "SELECT count(*) FROM anomalies WHERE kind = 'underflow'", error) > 0;
}

struct source *merged_source_open(sqlite3 *database, const char *trace_path,
                                  struct catalog *catalog, GError **error)
{
    if (!database || !meta_is_merged(database))
        return source_open(trace_path, catalog, error);
    struct merged_source *merged = g_new(struct merged_source, 1);
    *merged = (struct merged_source){
        .source = {.path = catalog_text(catalog, trace_path),
                   .catalog = catalog,
                   .format = "merged",
                   .start = start,
                   .next = next,
                   .close = close_source},
        .members = g_array_new(FALSE, FALSE, sizeof(struct member)),
        .sites = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
        .threads = g_array_new(FALSE, TRUE, sizeof(uint32_t)),
    };
    g_autoptr(Source) source = &merged->source;
    describe(source, database, error);
    g_autoptr(sqlite3_stmt) row = meta_traces(database, error);
    while (query_next(row, error)) {
        g_autofree char *path = meta_locate(row, trace_path);
        struct member member = {catalog_text(catalog, path),
                                CLAMP(query_integer(row, 3), 0, SOURCE_MAX_NS),
                                (uint32_t)query_integer(row, 4)};
        if (!path)
            error_fail(error, "%s: the trace is gone or has changed, and single calls need it",
                       query_text(row, 0));
        g_array_append_val(merged->members, member);
    }
    return *error ? NULL : g_steal_pointer(&source);
}

bool merged_source_visit(struct source *source, merged_source_visitor *visit, void *data,
                         GError **error)
{
    if (source->next != next) {
        visit(source, &(struct record_move){.id_stride = 1}, data);
        return true;
    }
    const struct merged_source *merged = (struct merged_source *)source;
    for (guint i = 0; i < merged->members->len; i++) {
        g_autoptr(Catalog) catalog = catalog_new();
        g_autoptr(Source) own =
            source_open(g_array_index(merged->members, struct member, i).path, catalog, error);
        if (!own)
            return false;
        struct record_move move = move_of(merged, i);
        visit(own, &move, data);
    }
    return true;
}

static void copy_rows(sqlite3 *from, const char *select, sqlite3 *to, const char *insert,
                      GError **error)
{
    g_autoptr(sqlite3_stmt) row = query_prepare(from, select, error);
    g_autoptr(sqlite3_stmt) copy = query_prepare(to, insert, error);
    while (query_next(row, error)) {
        for (int column = 0; column < sqlite3_column_count(row); column++)
            sqlite3_bind_value(copy, column + 1, sqlite3_column_value(row, column));
        query_next(copy, error);
    }
}

void merged_source_copy(sqlite3 *from, sqlite3 *to, GError **error)
{
    copy_rows(from, "SELECT * FROM merged_traces", to,
              "INSERT INTO merged_traces VALUES (?, ?, ?, ?, ?, ?, ?, ?)", error);
    copy_rows(from, "SELECT * FROM meta WHERE key GLOB 'source*' OR key = 'clock'", to,
              "REPLACE INTO meta VALUES (?, ?)", error);
}
