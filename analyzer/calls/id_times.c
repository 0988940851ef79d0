/* In a binary trace, a call's id holds the number of the chunk in which it began. */
#include "analyzer/calls/id_times.h"

#include "analyzer/store/merged_source.h"
#include "formats/binary/reader.h"

struct chunk_times {
    struct range ids;
    int64_t id_stride;
    struct range times;
};

static void add_trace(struct source *source, const struct record_move *move, void *id_times)
{
    const struct trace_index *index = reader_index(source);
    /* An adopted frame's id is no place in the file. */
    if (!index || source->may_underflow) {
        struct chunk_times any = {{0, INT64_MAX}, 1, {INT64_MIN, INT64_MAX}};
        g_array_append_val(id_times, any);
        return;
    }

    for (size_t i = 0; i < index->chunks->len; i++) {
        const struct chunk_entry *entry = index_chunk(index, i);
        struct trace_chunk head;
        if (!index_read_chunk_head(index, entry, &head))
            continue;
        const struct chunk_entry *next = entry + 1;
        bool goes_on = i + 1 < index->chunks->len && next->image == entry->image &&
                       next->stream == entry->stream && next->sequence > entry->sequence;
        uint64_t first_id = trace_call_id(head.number & UINT32_MAX, 0);
        uint64_t last_id = first_id + ((uint64_t)1 << TRACE_OFFSET_BITS) - 1;
        struct chunk_times chunk = {
            {(int64_t)record_move_id(move, first_id), (int64_t)record_move_id(move, last_id)},
            (int64_t)move->id_stride,
            {index_ns(index, entry->start_ticks) + move->shift_ns,
             goes_on ? index_ns(index, next->start_ticks) + move->shift_ns : INT64_MAX}};
        g_array_append_val(id_times, chunk);
    }
}

GArray *id_times_new(struct source *source)
{
    GArray *id_times = g_array_new(FALSE, FALSE, sizeof(struct chunk_times));
    /* The reading that follows meets the same error, and tells it. */
    if (!merged_source_visit(source, add_trace, id_times, NULL))
        g_array_set_size(id_times, 0);
    return id_times;
}

static bool holds_any(const struct chunk_times *chunk, struct range ids)
{
    if (chunk->ids.low > ids.high || chunk->ids.high < ids.low)
        return false;
    return ids.low != ids.high || (ids.low - chunk->ids.low) % chunk->id_stride == 0;
}

struct range id_times_find(const GArray *id_times, struct range ids)
{
    if (id_times->len == 0)
        return (struct range){INT64_MIN, INT64_MAX};
    struct range times = {INT64_MAX, INT64_MIN};
    for (guint i = 0; i < id_times->len; i++) {
        const struct chunk_times *chunk = &g_array_index(id_times, struct chunk_times, i);
        if (holds_any(chunk, ids)) {
            times.low = MIN(times.low, chunk->times.low);
            times.high = MAX(times.high, chunk->times.high);
        }
    }
    return times;
}
