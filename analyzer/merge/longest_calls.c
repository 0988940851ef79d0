/* A call that is left out counts among its parent's omitted children. No call outweighs its
 * parent, and of equal ones the outer stay, so what is held is always whole trees. */
#include "analyzer/merge/longest_calls.h"

#include "analyzer/rebuild/cutoff.h"
#include "analyzer/rebuild/profile.h"
#include "analyzer/store/rows.h"

#include <stdlib.h>

#define COMPARE(left, right) (((left) > (right)) - ((left) < (right)))

enum {
    COLUMNS = sizeof(struct kept_call_row) / sizeof(int64_t),
    ADMITTING_ARGUMENTS = 4,
};

struct call {
    uint32_t part;
    bool is_dropped;
    uint64_t weight;
    struct kept_call_row row;
};

struct longest_calls {
    sqlite3 *database;
    size_t cap;
    GArray *held;       /* struct call, by part and id */
    GHashTable *unread; /* by id, the omissions of parents that come after their children */
    GArray *moves;      /* of the parts that have ended */
    uint32_t part;
    int64_t id, weight; /* of the call being read */
    int64_t floor;      /* the cap has no room for a lesser weight */
    bool has_dropped;
};

static struct call *call_at(const struct longest_calls *calls, size_t index)
{
    return &g_array_index(calls->held, struct call, index);
}

static int compare_calls(const void *left_item, const void *right_item)
{
    const struct call *left = left_item, *right = right_item;
    return left->part != right->part ? COMPARE(left->part, right->part)
                                     : COMPARE(left->row.id, right->row.id);
}

static void add_omitted(struct kept_call_row *row, int64_t children, int64_t busy_ns)
{
    row->omitted_children += children;
    row->omitted_ns += busy_ns;
}

static void omit(struct longest_calls *calls, uint32_t part, int64_t parent_id, int64_t busy_ns)
{
    struct call key;
    key.part = part;
    key.row.id = parent_id;
    if (part == calls->part && parent_id > calls->id) {
        struct kept_call_row *row = g_hash_table_lookup(calls->unread, &parent_id);
        if (!row) {
            row = g_memdup2(&(struct kept_call_row){.id = parent_id}, sizeof *row);
            g_hash_table_insert(calls->unread, &row->id, row);
        }
        add_omitted(row, 1, busy_ns);
        return;
    }
    size_t count = calls->held->len;
    /* Mostly the parent has just been left out too. */
    if (count == 0 || compare_calls(&key, call_at(calls, count - 1)) > 0)
        return;
    struct call *parent = bsearch(&key, calls->held->data, count, sizeof key, compare_calls);
    if (parent)
        add_omitted(&parent->row, 1, busy_ns);
}

static uint64_t outwardness(const struct call *call)
{
    return UINT64_MAX - (uint64_t)call->row.depth;
}

static void trim(struct longest_calls *calls)
{
    size_t count = calls->held->len, ties = 0, kept = 0;
    if (count <= calls->cap)
        return;
    g_autofree uint64_t *keys = g_new(uint64_t, count);
    for (size_t i = 0; i < count; i++)
        keys[i] = call_at(calls, i)->weight;
    struct cutoff by_weight = cutoff_find(keys, count, calls->cap);
    for (size_t i = 0; i < count; i++) {
        if (call_at(calls, i)->weight == by_weight.value)
            keys[ties++] = outwardness(call_at(calls, i));
    }
    struct cutoff by_depth = cutoff_find(keys, ties, by_weight.ties);
    for (struct call *call = call_at(calls, 0); call < call_at(calls, count); call++) {
        call->is_dropped = call->weight == by_weight.value
                               ? !cutoff_admits(&by_depth, outwardness(call))
                               : call->weight < by_weight.value;
        if (call->is_dropped)
            omit(calls, call->part, call->row.parent_id, call->row.duration_ns - call->row.gap_ns);
    }
    for (size_t i = 0; i < count; i++) {
        if (!call_at(calls, i)->is_dropped)
            *call_at(calls, kept++) = *call_at(calls, i);
    }
    g_array_set_size(calls->held, (guint)kept);
    calls->floor = (int64_t)by_weight.value;
    calls->has_dropped = true;
}

static int64_t integer_of(sqlite3_value *value)
{
    int64_t number = sqlite3_value_int64(value);
    return number == 0 && sqlite3_value_type(value) == SQLITE_NULL ? UNKNOWN : number;
}

static void admits_call(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **values)
{
    struct longest_calls *calls = sqlite3_user_data(context);
    calls->weight = integer_of(values[0]);
    calls->id = integer_of(values[1]);
    if (calls->weight < calls->floor)
        omit(calls, calls->part, integer_of(values[2]), sqlite3_value_int64(values[3]));
    sqlite3_result_int(context, calls->weight >= calls->floor);
}

static void hold_call(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **values)
{
    struct longest_calls *calls = sqlite3_user_data(context);
    struct call call = {.part = calls->part, .weight = (uint64_t)calls->weight};
    for (int column = 0; column < COLUMNS; column++)
        ((int64_t *)&call.row)[column] = integer_of(values[column]);
    const struct kept_call_row *earlier =
        g_hash_table_size(calls->unread) ? g_hash_table_lookup(calls->unread, &calls->id) : NULL;
    if (earlier)
        add_omitted(&call.row, earlier->omitted_children, earlier->omitted_ns);
    if (g_array_append_val(calls->held, call)->len / 2 >= calls->cap)
        trim(calls);
}

typedef void sql_function(sqlite3_context *context, int count, sqlite3_value **values);

static bool define(struct longest_calls *calls, const char *name, int count, sql_function *function)
{
    return sqlite3_create_function(calls->database, name, count, SQLITE_UTF8 | SQLITE_DIRECTONLY,
                                   calls, function, NULL, NULL) == SQLITE_OK;
}

struct longest_calls *longest_calls_new(sqlite3 *database, size_t cap, GError **error)
{
    struct longest_calls *calls = g_new(struct longest_calls, 1);
    *calls = (struct longest_calls){
        .database = database,
        .cap = cap,
        .held = g_array_new(FALSE, FALSE, sizeof(struct call)),
        .moves = g_array_new(FALSE, FALSE, sizeof(struct move)),
        .unread = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free),
    };
    if (!define(calls, "admits_call", ADMITTING_ARGUMENTS, admits_call) ||
        !define(calls, "hold_call", COLUMNS, hold_call))
        query_fail(database, error);
    return calls;
}

void longest_calls_end_part(struct longest_calls *calls, const struct move *move)
{
    g_array_append_vals(calls->moves, move, 1);
    g_hash_table_remove_all(calls->unread);
    calls->part++;
}

static void move_row(const struct move *move, struct kept_call_row *row)
{
    row->id = move_call_id(move, row->id);
    row->parent_id = move_call_id(move, row->parent_id);
    row->thread_id += move->earlier_threads;
    row->start_ns += move->shift_ns;
}

struct place_in_order {
    int64_t id;
    const struct kept_call_row *row;
};

static int compare_places(const void *left_item, const void *right_item)
{
    const struct place_in_order *left = left_item, *right = right_item;
    return COMPARE(left->id, right->id);
}

bool longest_calls_store(struct longest_calls *calls, GError **error)
{
    trim(calls);
    /* The parts' ids interleave, and SQLite is fastest with rising ones. */
    size_t count = calls->held->len;
    g_autofree struct place_in_order *order = g_new(struct place_in_order, count + 1);
    for (size_t i = 0; i < count; i++) {
        struct call *call = call_at(calls, i);
        move_row(&g_array_index(calls->moves, struct move, call->part), &call->row);
        order[i] = (struct place_in_order){call->row.id, &call->row};
    }
    qsort(order, count, sizeof *order, compare_places);
    struct rows *rows = rows_begin(calls->database, "kept_call_rows", error);
    for (size_t i = 0; i < count; i++)
        rows_integers(rows, (const int64_t *)order[i].row, COLUMNS);
    rows_end(rows);
    return calls->has_dropped;
}

void longest_calls_free(struct longest_calls *calls)
{
    define(calls, "admits_call", ADMITTING_ARGUMENTS, NULL);
    define(calls, "hold_call", COLUMNS, NULL);
    g_array_unref(calls->held);
    g_array_unref(calls->moves);
    g_hash_table_unref(calls->unread);
    g_free(calls);
}
