/* Works out how the caps fall on the parts, and then applies rules.sql to each in turn. */
#include "analyzer/merge/merge.h"

#include "analyzer/merge/longest_calls.h"
#include "analyzer/merge/merge.sql.h"
#include "analyzer/merge/rules.sql.h"
#include "analyzer/store/meta.h"

#include <string.h>

struct merge {
    sqlite3 *database;
    GPtrArray *parts;
    struct caps caps; /* INT64_MAX where lifted */
    int64_t traces, start_realtime_ns;
    int64_t last_node; /* of each part */
    bool keeps_all_calls;
    struct move move; /* of the part that is attached */
};

static int64_t lifted(int64_t cap)
{
    return cap > 0 ? cap : INT64_MAX;
}

static int64_t shift_ns(const struct merge *merge, const struct part *part)
{
    return part->start_realtime_ns > 0 ? part->start_realtime_ns - merge->start_realtime_ns : 0;
}

static bool align_parts(struct merge *merge, GError **error)
{
    const struct part *first = NULL;
    for (guint i = 0; i < merge->parts->len; i++) {
        const struct part *part = merge->parts->pdata[i];
        merge->traces += part->recordings->len;
        if (part->start_realtime_ns > 0 &&
            (!first || part->start_realtime_ns < first->start_realtime_ns))
            first = part;
    }
    merge->start_realtime_ns = first ? first->start_realtime_ns : UNKNOWN;
    for (guint i = 0; first && i < merge->parts->len; i++) {
        const struct part *part = merge->parts->pdata[i];
        if (shift_ns(merge, part) > SOURCE_MAX_NS - part->length_ns)
            return error_fail(error, "%s: it began over 9 years before %s; check its host's clock",
                              first->name, part->name);
    }
    return true;
}

/* The parts share the node cap evenly, so that the last rank's tree is as good as the first's. */
static int64_t share_nodes(const struct merge *merge)
{
    int64_t low = 0, high = MIN(merge->caps.nodes, INT64_MAX / 2);
    while (low < high) {
        int64_t share = (low + high + 1) / 2, nodes = 0;
        for (guint i = 0; i < merge->parts->len; i++)
            nodes += MIN(share, ((const struct part *)merge->parts->pdata[i])->paths);
        if (nodes <= merge->caps.nodes)
            low = share;
        else
            high = share - 1;
    }
    return low;
}

static void begin_part(struct merge *merge, const struct part *part, GError **error)
{
    part_attach(merge->database, part, error);
    g_autoptr(sqlite3_stmt) step = query_named(merge->database, merge_sql, "set_step", error);
    query_bind_integer(step, ":max_depth", merge->caps.depth);
    query_bind_integer(step, ":max_fanout", merge->caps.fanout);
    query_bind_integer(step, ":max_calls", merge->caps.calls);
    query_bind_integer(step, ":max_nodes", merge->caps.nodes);
    query_bind_integer(step, ":last_node", merge->last_node);
    query_bind_integer(step, ":shift_ns", shift_ns(merge, part));
    query_next(step, error);
    query_execute_results(merge->database, merge_sql, "note_bases", error);
    g_autoptr(sqlite3_stmt) earlier = query_named(merge->database, merge_sql, "earlier", error);
    if (query_next(earlier, error))
        merge->move = (struct move){part->recordings->len, merge->traces, query_integer(earlier, 0),
                                    query_integer(earlier, 1), shift_ns(merge, part)};
}

static void moved_call_id(sqlite3_context *context, int count G_GNUC_UNUSED, sqlite3_value **values)
{
    if (sqlite3_value_type(values[0]) != SQLITE_NULL)
        sqlite3_result_int64(
            context, move_call_id(sqlite3_user_data(context), sqlite3_value_int64(values[0])));
}

static bool may_be_too_wide(const struct merge *merge, const struct part *part)
{
    return lifted(part->max_fanout) > merge->caps.fanout;
}

/* Then none needs to be held in memory. */
static bool keeps_all_calls(const struct merge *merge)
{
    for (guint i = 0; i < merge->parts->len; i++) {
        const struct part *part = merge->parts->pdata[i];
        if (may_be_too_wide(merge, part) || lifted(part->max_depth) > merge->caps.depth)
            return false;
    }
    return merge->caps.calls == lifted(0);
}

static void apply_rule(const struct merge *merge, const struct part *part, const char *table,
                       GError **error)
{
    sqlite3 *database = merge->database;
    g_autofree char *rows = g_strdup_printf("SELECT EXISTS (SELECT 1 FROM part.%s)", table);
    bool is_calls = strcmp(table, "kept_call_rows") == 0;
    if (is_calls && may_be_too_wide(merge, part))
        query_execute_named(database, merge_sql, "find_too_wide", error);
    if (is_calls && merge->keeps_all_calls)
        query_execute_named(database, merge_sql, "keep_all_calls", error);
    else if (query_has_named(rules_sql, table))
        query_execute_named(database, rules_sql, table, error);
    else if (query_value(database, rows, error) > 0)
        error_fail(error, "the table %s cannot be merged", table);
}

static bool add_parts(struct merge *merge, struct longest_calls *calls, GError **error)
{
    sqlite3 *database = merge->database;
    g_autoptr(GPtrArray) tables = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(sqlite3_stmt) table = query_named(database, merge_sql, "tables", error);
    while (query_next(table, error))
        g_ptr_array_add(tables, g_strdup(query_text(table, 0)));
    sqlite3_create_function(database, "moved_call_id", 1, SQLITE_UTF8 | SQLITE_INNOCUOUS,
                            &merge->move, moved_call_id, NULL, NULL);
    for (guint i = 0; i < merge->parts->len && !*error; i++) {
        begin_part(merge, merge->parts->pdata[i], error);
        for (guint j = 0; j < tables->len; j++)
            apply_rule(merge, merge->parts->pdata[i], tables->pdata[j], error);
        longest_calls_end_part(calls, &merge->move);
        part_detach(database, merge->parts->pdata[i], error);
    }
    sqlite3_create_function(database, "moved_call_id", 1, SQLITE_UTF8, NULL, NULL, NULL, NULL);
    return !*error;
}

static void set_percentiles(sqlite3 *database, GError **error)
{
    g_autoptr(sqlite3_stmt) bucket = query_named(database, merge_sql, "percentiles", error);
    g_autoptr(sqlite3_stmt) update = query_named(database, merge_sql, "set_percentiles", error);
    for (bool has_row = query_next(bucket, error); has_row;) {
        int64_t function = query_integer(bucket, 0);
        struct histogram histogram = {0};
        histogram_widen(&histogram, query_integer(bucket, 1));
        histogram_widen(&histogram, query_integer(bucket, 2));
        for (; has_row && query_integer(bucket, 0) == function;
             has_row = query_next(bucket, error)) {
            uint32_t number = histogram_bucket(MAX(query_integer(bucket, 3), histogram.min_ns));
            histogram.counts[number - histogram.first_bucket] += (uint64_t)query_integer(bucket, 4);
        }
        query_bind_integer(update, ":function", function);
        query_bind_integer(update, ":p50", histogram_percentile_ns(&histogram, 500));
        query_bind_integer(update, ":p90", histogram_percentile_ns(&histogram, 900));
        query_bind_integer(update, ":p99", histogram_percentile_ns(&histogram, 990));
        query_bind_integer(update, ":p999", histogram_percentile_ns(&histogram, 999));
        query_next(update, error);
        histogram_clear(&histogram);
    }
}

bool merge_parts(sqlite3 *database, GPtrArray *parts, const struct analysis *analysis,
                 GError **error)
{
    const struct caps *caps = &analysis->caps;
    struct merge merge = {
        .database = database,
        .parts = parts,
        .caps = {lifted(caps->depth), lifted(caps->fanout), lifted(caps->calls),
                 lifted(caps->nodes)},
    };
    /* A database cannot be detached within a transaction. */
    query_execute_named(database, merge_sql, "begin", error);
    query_execute_results(database, merge_sql, "define_views", error);
    if (!query_execute(database, "COMMIT", error) || !survey_parts(database, parts, error) ||
        !align_parts(&merge, error))
        return false;
    merge.last_node = share_nodes(&merge);
    merge.keeps_all_calls = keeps_all_calls(&merge);
    g_autoptr(LongestCalls) calls = longest_calls_new(database, (size_t)merge.caps.calls, error);
    if (!add_parts(&merge, calls, error))
        return false;

    query_execute(database, "BEGIN", error);
    bool has_dropped = longest_calls_store(calls, error);
    set_percentiles(database, error);
    query_execute_named(database, merge_sql, "end", error);
    if (has_dropped)
        query_execute_named(database, merge_sql, "note_call_cap", error);
    meta_set_integer(database, "start_realtime_ns", merge.start_realtime_ns, error);
    analysis_save_settings(database, analysis, error);
    return !*error;
}
