/* Ranks listed calls, and closes up the lists over those that go. */
#include "analyzer/rebuild/pruning.h"

static uint64_t rank(const struct kept_call *call)
{
    return call->is_open ? INT64_MAX : (uint64_t)call->busy_ns;
}

int64_t pruning_limit_fanout(struct kept_list *list, struct keeper_frame *frame, size_t most)
{
    g_autofree uint32_t *ends = g_new(uint32_t, frame->kept_children);
    g_autofree uint64_t *ranks = g_new(uint64_t, frame->kept_children);
    uint32_t count = 0;
    for (uint32_t end = list->length; end > frame->first_entry; count++) {
        ends[count] = end;
        ranks[count] = rank(&list->calls[end - 1]);
        end -= list->calls[end - 1].subtree;
    }
    frame->kept_children = (uint32_t)MIN(count, most);
    if (count <= most)
        return -1;
    struct cutoff cutoff = cutoff_find(ranks, count, most);
    list->length = frame->first_entry;
    while (count-- > 0) {
        const struct kept_call *child = &list->calls[ends[count] - 1];
        uint32_t subtree = child->subtree;
        if (!cutoff_admits(&cutoff, rank(child)))
            continue;
        if (list->length + subtree != ends[count])
            memmove(list->calls + list->length, child + 1 - subtree, subtree * sizeof *child);
        list->length += subtree;
    }
    return (int64_t)cutoff.value;
}

static uint64_t outwardness(const struct kept_call *call)
{
    return UINT32_MAX - call->depth;
}

static uint32_t bucket_of(const struct kept_call *call)
{
    return histogram_bucket((int64_t)rank(call));
}

/* The bucket of the shortest call that there is room for. Takes the calls in higher ones
 * from `room`. */
static uint32_t find_last_bucket(const GPtrArray *lists, size_t *room)
{
    size_t counts[HISTOGRAM_BUCKETS] = {0};
    for (size_t i = 0; i < lists->len; i++) {
        const struct kept_list *list = lists->pdata[i];
        for (uint32_t j = 0; j < list->length; j++)
            counts[bucket_of(&list->calls[j])]++;
    }
    uint32_t bucket = HISTOGRAM_BUCKETS - 1;
    for (; counts[bucket] < *room; bucket--)
        *room -= counts[bucket];
    return bucket;
}

struct pruning pruning_choose(const GPtrArray *lists, size_t room)
{
    uint32_t bucket = find_last_bucket(lists, &room);
    g_autoptr(GPtrArray) close_calls = g_ptr_array_new();
    for (size_t i = 0; i < lists->len; i++) {
        const struct kept_list *list = lists->pdata[i];
        for (uint32_t j = 0; j < list->length; j++)
            if (bucket_of(&list->calls[j]) == bucket)
                g_ptr_array_add(close_calls, &list->calls[j]);
    }
    g_autofree uint64_t *keys = g_new(uint64_t, close_calls->len);
    for (size_t i = 0; i < close_calls->len; i++)
        keys[i] = rank(close_calls->pdata[i]);
    struct cutoff by_rank = cutoff_find(keys, close_calls->len, room);
    size_t ties = 0;
    for (size_t i = 0; i < close_calls->len; i++)
        if (rank(close_calls->pdata[i]) == by_rank.value)
            keys[ties++] = outwardness(close_calls->pdata[i]);
    return (struct pruning){by_rank.value, cutoff_find(keys, ties, by_rank.ties)};
}

void pruning_apply(struct pruning *pruning, struct kept_list *list, size_t height)
{
    g_autofree uint32_t *moved_to = g_new(uint32_t, (size_t)list->length + 1);
    uint32_t length = 0;
    for (uint32_t i = 0; i < list->length; i++) {
        struct kept_call *call = &list->calls[i];
        moved_to[i] = length;
        if (rank(call) > pruning->rank ||
            (rank(call) == pruning->rank &&
             cutoff_admits(&pruning->outwardness, outwardness(call)))) {
            call->subtree = length + 1 - moved_to[i + 1 - call->subtree];
            list->calls[length++] = *call;
        }
    }
    moved_to[list->length] = length;
    list->length = length;
    for (; height > 0; height--) {
        struct keeper_frame *frame = (struct keeper_frame *)stack_frame(list->stack, height);
        frame->first_entry = moved_to[frame->first_entry];
    }
}
