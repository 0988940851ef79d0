/* Plans the readings that a listing takes. */
#include "analyzer/calls/listing.h"

#include "analyzer/calls/calls.sql.h"
#include "analyzer/calls/kept_source.h"
#include "analyzer/calls/lister.h"
#include "formats/binary/reader.h"

/* For the last calls of a thread with more than this, seeking beats reading it all. */
enum {
    BUSY_THREAD_CALLS = 200000
};

static void output_and_forget(struct lister *lister, uint32_t id)
{
    lister_output(lister, lister_thread(lister, id));
    lister_assign(lister, id, THREAD_IGNORED);
}

/* The first reading is the only one if its calls can all be held. If not, it has counted
 * them, and each further one streams a thread and holds as many of the next as fit. */
static bool list_all(struct lister *lister, uint32_t end, GError **error)
{
    for (uint32_t id = 1; id < end; id++)
        lister_assign(lister, id, THREAD_HELD);
    lister->may_drop = true;
    if (!lister_read(lister, 0, error))
        return false;
    bool is_all_held = lister->may_drop;
    lister->may_drop = false;

    for (uint32_t first = 1, next = 0; first < end && !lister->is_stopped; first = next) {
        next = first + 1;
        if (!is_all_held && lister_thread(lister, first)->count > 0) {
            lister_assign(lister, first, THREAD_STREAMED);
            for (uint64_t held = 0;
                 next < end && (held += lister_thread(lister, next)->count) <= LISTER_HELD_CALLS;)
                lister_assign(lister, next++, THREAD_HELD);
            if (!lister_read(lister, 0, error))
                return false;
        }
        for (uint32_t id = first; id < next; id++)
            output_and_forget(lister, id);
    }
    return true;
}

/* A call that was open where the seek landed seems to begin there. The long ones among
 * them are in kept_calls; false if another is not, or if too few calls follow. */
static bool complete_last_calls(struct lister *lister, GArray *calls, int64_t from_ns,
                                GError **error)
{
    const struct trace_input *input = lister->input;
    guint earlier = 0;
    while (earlier < calls->len && g_array_index(calls, struct call, earlier).start_ns <= from_ns)
        earlier++;
    if (calls->len - earlier < lister->request->last)
        return false;
    for (guint place = 0; place < earlier; place++) {
        struct call *call = &g_array_index(calls, struct call, place);
        struct call kept;
        if (!kept_call_find(input->database, call->id, &kept, error))
            return false;
        *call = kept;
    }
    return true;
}

static bool seek_last_calls(struct lister *lister, uint32_t id, int64_t calls, GError **error)
{
    const struct thread *thread = catalog_thread(lister->input->catalog, id);
    int64_t start_ns = CLAMP(thread->start_ns, 0, SOURCE_MAX_NS);
    int64_t end_ns = CLAMP(thread->end_ns, start_ns, SOURCE_MAX_NS);
    double share = 4.0 * (double)lister->request->last / (double)calls;
    int64_t span_ns = (int64_t)((double)(end_ns - start_ns) * MIN(share, 1)) + 1;
    for (;; span_ns *= 8) {
        int64_t from_ns = end_ns - span_ns > start_ns ? end_ns - span_ns : 0;
        lister_assign(lister, id, THREAD_HELD);
        if (!lister_read(lister, from_ns, error))
            return false;
        GArray *held = lister_thread(lister, id)->calls;
        if (from_ns == 0 || (held && complete_last_calls(lister, held, from_ns, error)) || *error)
            return !*error;
    }
}

static bool was_killed(const struct catalog *catalog, uint32_t id)
{
    return catalog_process(catalog, catalog_thread(catalog, id)->process)->signal_thread == id;
}

static bool list_last(struct lister *lister, uint32_t end, GError **error)
{
    const struct trace_input *input = lister->input;
    g_autofree bool *is_done = g_new0(bool, end);
    /* The calls around those that a seek finds come from kept_calls, which is not narrowed. */
    if (reader_index(input->source) && !input->source->may_underflow && !input->narrowing) {
        g_autoptr(sqlite3_stmt) busy =
            query_named(input->database, calls_sql, "busy threads", error);
        query_bind_integer(busy, ":calls", BUSY_THREAD_CALLS);
        while (query_next(busy, error)) {
            int64_t id = query_integer(busy, 0);
            if (id > 0 && id < end)
                is_done[id] = seek_last_calls(lister, (uint32_t)id, query_integer(busy, 1), error);
        }
    }
    for (uint32_t id = 1; id < end; id++) {
        if (!is_done[id])
            lister_assign(lister, id, THREAD_HELD);
    }
    if (*error || !lister_read(lister, 0, error))
        return false;

    for (uint32_t id = 1; id < end; id++) {
        if (was_killed(input->catalog, id))
            output_and_forget(lister, id);
    }
    for (uint32_t id = 1; id < end; id++)
        output_and_forget(lister, id);
    return true;
}

bool listing_run(const struct trace_input *input, const struct listing_request *request,
                 GError **error)
{
    g_auto(Lister) lister;
    lister_init(&lister, input, request);
    uint32_t end = input->catalog->threads->len;
    return request->last ? list_last(&lister, end, error) : list_all(&lister, end, error);
}
