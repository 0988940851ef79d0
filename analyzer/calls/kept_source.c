/* Walks the kept calls depth first, giving an enter and a leave for each. */
#include "analyzer/calls/kept_source.h"

#include "analyzer/calls/calls.sql.h"

struct visit {
    const struct call *call;
    guint next_child;
    int64_t gap_ns; /* its own, not yet given */
};

struct kept_source {
    struct source source;
    GArray *calls; /* by parent, and then in order; the roots come first, by thread */
    GArray *visits;
    guint next_root;
    uint32_t thread; /* or 0 between two */
    int64_t now_ns;
    bool is_suspended;
};

/* NULL unless the call at that index is a child of that parent. */
static const struct call *child_at(const struct kept_source *kept, guint index, int64_t parent_id)
{
    const struct call *call = &g_array_index(kept->calls, struct call, index);
    return index < kept->calls->len && call->parent_id == parent_id ? call : NULL;
}

static guint find_children(const struct kept_source *kept, int64_t parent_id)
{
    guint low = 0, high = kept->calls->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (g_array_index(kept->calls, struct call, middle).parent_id < parent_id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void stamp(struct kept_source *kept, enum event_kind kind, int64_t at_ns,
                  struct event *event)
{
    kept->now_ns = MAX(kept->now_ns, at_ns);
    *event = (struct event){.kind = kind, .thread = kept->thread, .at_ns = kept->now_ns};
}

static void enter(struct kept_source *kept, const struct call *call, struct event *event)
{
    struct visit visit = {call, find_children(kept, call->id), call->gap_ns};
    const struct call *child = NULL;
    for (guint i = visit.next_child; (child = child_at(kept, i, call->id)) && visit.gap_ns > 0; i++)
        visit.gap_ns -= child->gap_ns;
    g_array_append_val(kept->visits, visit);

    stamp(kept, EVENT_ENTER, call->start_ns, event);
    event->call_id = (uint64_t)call->id;
    event->site =
        catalog_add_site(kept->source.catalog, (uint32_t)call->function_id, NOWHERE, NOWHERE)->id;
}

static bool next_between_roots(struct kept_source *kept, struct event *event)
{
    const struct call *root = child_at(kept, kept->next_root, UNKNOWN);
    if (kept->thread && (!root || root->thread_id != kept->thread)) {
        stamp(kept, EVENT_END, kept->now_ns, event);
        event->ended = ENDED_UNFINISHED;
        kept->thread = 0;
        kept->now_ns = 0;
        return true;
    }
    if (!root)
        return false;
    kept->next_root++;
    kept->thread = (uint32_t)root->thread_id;
    enter(kept, root, event);
    return true;
}

static bool next(struct source *source, struct event *event, GError **error G_GNUC_UNUSED)
{
    struct kept_source *kept = (struct kept_source *)source;
    if (kept->visits->len == 0)
        return next_between_roots(kept, event);

    struct visit *top = &g_array_index(kept->visits, struct visit, kept->visits->len - 1);
    const struct call *child = child_at(kept, top->next_child, top->call->id);
    int64_t room_ns = (child ? child->start_ns : call_end_ns(top->call)) - kept->now_ns;
    /* Only the length of a call's gaps is known, so they go where there is first room. */
    if (kept->is_suspended) {
        int64_t gap_ns = MIN(top->gap_ns, room_ns);
        top->gap_ns -= gap_ns;
        kept->is_suspended = false;
        stamp(kept, EVENT_TIME, kept->now_ns + gap_ns, event);
    } else if (top->gap_ns > 0 && room_ns > 0) {
        kept->is_suspended = true;
        stamp(kept, EVENT_SUSPEND, kept->now_ns, event);
    } else if (child) {
        top->next_child++;
        enter(kept, child, event);
    } else {
        stamp(kept, EVENT_LEAVE, call_end_ns(top->call), event);
        event->ended = (enum ended)top->call->ended;
        g_array_set_size(kept->visits, kept->visits->len - 1);
    }
    return true;
}

static void start(struct source *source, const struct source_scope *scope G_GNUC_UNUSED)
{
    struct kept_source *kept = (struct kept_source *)source;
    g_array_set_size(kept->visits, 0);
    kept->next_root = kept->thread = 0;
    kept->now_ns = 0;
    kept->is_suspended = false;
}

static void close_source(struct source *source)
{
    struct kept_source *kept = (struct kept_source *)source;
    g_array_unref(kept->calls);
    g_array_unref(kept->visits);
    g_free(kept);
}

static bool is_within(int64_t value, int64_t low, int64_t high)
{
    return value >= low && value <= high;
}

static bool is_sound(const struct catalog *catalog, const struct call *call)
{
    return call->id > 0 && is_within(call->thread_id, 1, catalog->threads->len - 1) &&
           is_within(call->function_id, 1, catalog->functions->len - 1) &&
           is_within(call->start_ns, 0, SOURCE_MAX_NS) &&
           is_within(call->duration_ns, 0, SOURCE_MAX_NS - call->start_ns) &&
           is_within(call->gap_ns, 0, call->duration_ns) &&
           is_within(call->ended, ENDED_RETURN, ENDED_UNFINISHED);
}

static struct call read_call(sqlite3_stmt *row)
{
    int64_t values[CALL_COLUMNS];
    for (int column = 0; column < CALL_COLUMNS; column++)
        values[column] = query_integer(row, column);
    struct call call;
    memcpy(&call, values, sizeof call);
    return call;
}

bool kept_call_find(sqlite3 *database, int64_t id, struct call *call, GError **error)
{
    g_autoptr(sqlite3_stmt) row = query_named(database, calls_sql, "kept call", error);
    query_bind_integer(row, ":id", id);
    if (!query_next(row, error))
        return false;
    *call = read_call(row);
    return true;
}

struct source *kept_source_open(sqlite3 *database, struct catalog *catalog, GError **error)
{
    const char *path = catalog_text(catalog, sqlite3_db_filename(database, "main"));
    g_autoptr(GArray) calls = g_array_new(TRUE, FALSE, sizeof(struct call));
    g_autoptr(sqlite3_stmt) rows = query_named(database, calls_sql, "kept calls", error);
    while (query_next(rows, error)) {
        struct call call = read_call(rows);
        if (!is_sound(catalog, &call))
            error_fail(error, "%s: kept_calls has a row that no analysis wrote", path);
        g_array_append_val(calls, call);
    }
    if (*error)
        return NULL;

    struct kept_source *kept = g_new(struct kept_source, 1);
    *kept = (struct kept_source){
        .source = {.path = path,
                   .catalog = catalog,
                   .format = "kept calls",
                   .start_realtime_ns = UNKNOWN,
                   .start = start,
                   .next = next,
                   .close = close_source},
        .calls = g_steal_pointer(&calls),
        .visits = g_array_new(FALSE, FALSE, sizeof(struct visit)),
    };
    return &kept->source;
}
