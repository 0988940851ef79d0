/* Keeps the sums by function and by call site, and turns them into rows. */
#include "analyzer/rebuild/totals.h"

struct pair {
    uint64_t key;
    uint64_t number;
};

void totals_init(struct totals *totals)
{
    key_table_init(&totals->functions);
    key_table_init(&totals->sites);
    key_table_init(&totals->pairs);
}

void totals_clear(struct totals *totals)
{
    for (size_t i = 0; i < totals->functions.things->len; i++)
        histogram_clear(&((struct function_totals *)totals->functions.things->pdata[i])->histogram);
    key_table_clear(&totals->functions);
    key_table_clear(&totals->sites);
    key_table_clear(&totals->pairs);
}

struct function_totals *totals_function(struct totals *totals, uint32_t function)
{
    struct function_totals *found = key_table_find(&totals->functions, function);
    return found ? found : key_table_add(&totals->functions, function, sizeof *found);
}

static uint32_t number_pair(struct totals *totals, uint32_t caller, uint32_t callee)
{
    uint64_t key = key_of_pair(caller, callee);
    struct pair *pair = key_table_find(&totals->pairs, key);
    if (!pair) {
        pair = key_table_add(&totals->pairs, key, sizeof *pair);
        pair->number = totals->pairs.things->len;
    }
    return (uint32_t)pair->number;
}

struct site_totals *totals_site(struct totals *totals, uint32_t caller, uint32_t site,
                                uint32_t callee)
{
    uint64_t key = key_of_pair(caller, site);
    struct site_totals *found = key_table_find(&totals->sites, key);
    if (!found) {
        found = key_table_add(&totals->sites, key, sizeof *found);
        found->caller = caller;
        found->callee = callee;
        found->pair = number_pair(totals, caller, callee);
    }
    return found;
}

void totals_count_extreme(struct function_totals *function, int64_t busy_ns, int64_t start_ns)
{
    if (busy_ns > histogram_max_ns(&function->histogram))
        function->max_at_ns = start_ns;
    histogram_widen(&function->histogram, busy_ns);
    histogram_count(&function->histogram, busy_ns);
}

static void emit_site(const struct site_totals *site, struct batch *batch)
{
    struct call_site_row row = {
        .caller_id = site->caller ? site->caller : UNKNOWN,
        .callee_id = site->callee,
        .site_id = (uint32_t)site->key,
        .calls = site->sums.calls,
        .total_ns = site->sums.total_ns,
        .total_overhead_ns = site->sums.total_overhead_ns,
    };
    batch_add(batch, ROW_CALL_SITE, &row, sizeof row);
}

static void emit_function(const struct function_totals *function, struct batch *batch)
{
    const struct histogram *histogram = &function->histogram;
    struct function_row row = {
        .function_id = (int64_t)function->id,
        .calls = function->sums.calls,
        .total_ns = function->sums.total_ns,
        .self_ns = function->sums.self_ns,
        .overhead_ns = function->sums.overhead_ns,
        .total_overhead_ns = function->sums.total_overhead_ns,
    };
    if (histogram->buckets > 0) {
        row.min_ns = histogram->min_ns;
        row.p50_ns = histogram_percentile_ns(histogram, 500);
        row.p90_ns = histogram_percentile_ns(histogram, 900);
        row.p99_ns = histogram_percentile_ns(histogram, 990);
        row.p999_ns = histogram_percentile_ns(histogram, 999);
        row.max_ns = histogram_max_ns(histogram);
        row.max_at_ns = function->max_at_ns;
    } else { /* It was only ever inherited. */
        row.min_ns = row.p50_ns = row.p90_ns = row.p99_ns = row.p999_ns = UNKNOWN;
        row.max_ns = row.max_at_ns = UNKNOWN;
    }
    batch_add(batch, ROW_FUNCTION, &row, sizeof row);
}

static void emit_buckets(const struct function_totals *function, struct batch *batch)
{
    const struct histogram *histogram = &function->histogram;
    for (uint32_t i = 0; i < histogram->buckets; i++) {
        if (histogram->counts[i] == 0)
            continue;
        uint32_t bucket = histogram->first_bucket + i;
        struct bucket_row row = {(int64_t)function->id, histogram_bucket_start_ns(bucket),
                                 histogram_bucket_start_ns(bucket + 1) - 1,
                                 (int64_t)histogram->counts[i]};
        batch_add(batch, ROW_BUCKET, &row, sizeof row);
    }
}

void totals_emit(struct totals *totals, struct batch *batch)
{
    key_table_free_slots(&totals->functions);
    key_table_free_slots(&totals->sites);
    key_table_free_slots(&totals->pairs);
    const GPtrArray *functions = totals->functions.things;
    for (size_t i = 0; i < totals->sites.things->len; i++)
        emit_site(totals->sites.things->pdata[i], batch);
    for (size_t i = 0; i < functions->len; i++)
        emit_function(functions->pdata[i], batch);
    for (size_t i = 0; i < functions->len; i++)
        emit_buckets(functions->pdata[i], batch);
}
