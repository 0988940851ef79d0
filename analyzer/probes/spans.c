/* Lets the list grow to twice its cap, and then keeps the longer half. */
#include "analyzer/probes/spans.h"

#include "analyzer/rebuild/cutoff.h"
#include "analyzer/store/rows.h"

void spans_init(struct spans *spans, size_t most)
{
    *spans = (struct spans){.kept = g_array_new(false, false, sizeof(struct span)), .most = most};
}

static void keep_longest(struct spans *spans)
{
    struct span *all = &g_array_index(spans->kept, struct span, 0);
    size_t count = spans->kept->len;
    g_autofree uint64_t *durations = g_new(uint64_t, count);
    for (size_t i = 0; i < count; i++)
        durations[i] = (uint64_t)all[i].duration_ns;
    struct cutoff cutoff = cutoff_find(durations, count, spans->most);
    spans->floor_ns = (int64_t)cutoff.value + 1;
    guint kept = 0;
    for (size_t i = 0; i < count; i++)
        if (cutoff_admits(&cutoff, (uint64_t)all[i].duration_ns))
            all[kept++] = all[i];
    g_array_set_size(spans->kept, kept);
}

void spans_add(struct spans *spans, const struct span *span)
{
    spans->seen++;
    if (span->duration_ns < spans->floor_ns)
        return;
    g_array_append_vals(spans->kept, span, 1);
    if (spans->most && spans->kept->len / 2 >= spans->most)
        keep_longest(spans);
}

void spans_store(struct spans *spans, struct catalog *catalog, sqlite3 *database, GError **error)
{
    if (spans->most && spans->kept->len > spans->most)
        keep_longest(spans);
    if (spans->seen > spans->kept->len) {
        g_autofree char *detail = g_strdup_printf(
            "intervals of probes are not in probe_spans, which holds the %zu longest "
            "(--max-calls); the totals count them",
            spans->most);
        catalog_note(catalog, ANOMALY_SPAN_CAP, 0, spans->seen - spans->kept->len, UNKNOWN, detail);
    }
    struct rows *rows = rows_begin(database, "probe_spans", error);
    for (guint i = 0; i < spans->kept->len; i++) {
        const struct span *span = &g_array_index(spans->kept, struct span, i);
        ROWS_INTEGERS(rows, span->thread);
        rows_text(rows, span->name);
        ROWS_INTEGERS(rows, span->depth, span->start_ns, span->duration_ns);
    }
    rows_end(rows);
}

void spans_clear(struct spans *spans)
{
    g_array_unref(spans->kept);
}
