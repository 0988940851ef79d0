/* Counts the frames of the stack that was last asked about. */
#include "analyzer/rebuild/open_set.h"

#include <string.h>

static void count_frame(struct open_set *set, struct open_frame frame)
{
    uint32_t key = frame.key;
    if (set->height == set->frames_capacity) {
        set->frames_capacity = set->frames_capacity * 2 + 64;
        set->frames = g_renew(struct open_frame, set->frames, set->frames_capacity);
    }
    if (key >= set->counts_capacity) {
        size_t capacity = (size_t)key * 2 + 64;
        set->counts = g_renew(uint32_t, set->counts, capacity);
        memset(set->counts + set->counts_capacity, 0,
               (capacity - set->counts_capacity) * sizeof *set->counts);
        set->counts_capacity = capacity;
    }
    set->frames[set->height++] = frame;
    set->counts[key]++;
}

bool open_set_has(struct open_set *set, uint32_t thread, size_t height, uint32_t key,
                  open_frame_at *frame_of, const void *stack)
{
    /* Where a call is still in its place, so is everything beneath it. */
    size_t shared = set->thread == thread ? MIN(set->height, height) : 0;
    while (shared > 0 && set->frames[shared - 1].id != frame_of(stack, shared).id)
        shared--;
    while (set->height > shared)
        set->counts[set->frames[--set->height].key]--;
    set->thread = thread;
    while (set->height < height)
        count_frame(set, frame_of(stack, set->height + 1));
    return key < set->counts_capacity && set->counts[key] > 0;
}

void open_set_clear(struct open_set *set)
{
    g_free(set->frames);
    g_free(set->counts);
    *set = (struct open_set){0};
}
