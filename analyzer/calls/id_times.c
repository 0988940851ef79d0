/* In a binary trace, a call's id holds the number of the chunk in which it began. */
#include "analyzer/calls/id_times.h"

#include "formats/binary/reader.h"

struct chunk_times {
    int64_t number;
    struct range times;
};

GArray *id_times_new(struct source *source)
{
    GArray *id_times = g_array_new(FALSE, FALSE, sizeof(struct chunk_times));
    const struct trace_index *index = reader_index(source);
    /* An adopted frame's id is no place in the file. */
    if (!index || source->may_underflow)
        return id_times;

    for (size_t i = 0; i < index->chunks->len; i++) {
        const struct chunk_entry *entry = index_chunk(index, i);
        struct trace_chunk head;
        if (!index_read_chunk_head(index, entry, &head))
            continue;
        const struct chunk_entry *next = entry + 1;
        bool goes_on = i + 1 < index->chunks->len && next->image == entry->image &&
                       next->stream == entry->stream && next->sequence > entry->sequence;
        struct chunk_times chunk = {(int64_t)head.number,
                                    {index_ns(index, entry->start_ticks),
                                     goes_on ? index_ns(index, next->start_ticks) : INT64_MAX}};
        g_array_append_val(id_times, chunk);
    }
    return id_times;
}

struct range id_times_find(const GArray *id_times, struct range ids)
{
    if (id_times->len == 0)
        return (struct range){INT64_MIN, INT64_MAX};
    struct range times = {INT64_MAX, INT64_MIN};
    for (guint i = 0; i < id_times->len; i++) {
        const struct chunk_times *chunk = &g_array_index(id_times, struct chunk_times, i);
        if (chunk->number >= ids.low >> TRACE_OFFSET_BITS &&
            chunk->number <= ids.high >> TRACE_OFFSET_BITS) {
            times.low = MIN(times.low, chunk->times.low);
            times.high = MAX(times.high, chunk->times.high);
        }
    }
    return times;
}
