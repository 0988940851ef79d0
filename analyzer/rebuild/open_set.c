/* Counts the frames of the stack that was last asked about. */
#include "analyzer/rebuild/open_set.h"

#include <string.h>

struct counted_frame {
    uint64_t id;
    uint32_t key;
};

static void count_frame(struct open_set *set, uint64_t id, uint32_t key)
{
    if (set->height == set->frames_capacity) {
        set->frames_capacity = set->frames_capacity * 2 + 64;
        set->frames = g_renew(struct counted_frame, set->frames, set->frames_capacity);
    }
    if (key >= set->counts_capacity) {
        size_t capacity = (size_t)key * 2 + 64;
        set->counts = g_renew(uint32_t, set->counts, capacity);
        memset(set->counts + set->counts_capacity, 0,
               (capacity - set->counts_capacity) * sizeof *set->counts);
        set->counts_capacity = capacity;
    }
    set->frames[set->height++] = (struct counted_frame){id, key};
    set->counts[key]++;
}

bool open_set_has(struct open_set *set, const struct stack *stack, size_t height, uint32_t key,
                  open_set_key *key_of, const void *data)
{
    /* Where a call is still in its place, so is everything beneath it. */
    size_t shared = set->thread == stack->thread ? MIN(set->height, height) : 0;
    while (shared > 0 && set->frames[shared - 1].id != stack_frame(stack, shared)->id)
        shared--;
    while (set->height > shared)
        set->counts[set->frames[--set->height].key]--;
    set->thread = stack->thread;
    while (set->height < height) {
        const struct frame *frame = stack_frame(stack, set->height + 1);
        count_frame(set, frame->id, key_of(data, frame));
    }
    return key < set->counts_capacity && set->counts[key] > 0;
}

void open_set_clear(struct open_set *set)
{
    g_free(set->frames);
    g_free(set->counts);
    *set = (struct open_set){0};
}
