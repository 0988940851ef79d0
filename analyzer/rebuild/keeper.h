/* Keeps the longest single calls, with their ancestors, within the caps.
 *
 * Each thread has a list of its ended calls that may yet be kept, children
 * before parents. A call's subtree is thus the stretch that ends with it, and a
 * call that is too short takes its subtree out by shortening the list. No call
 * is longer than its parent, so the longest calls always form whole trees. */
#ifndef ANALYZER_REBUILD_KEEPER_H
#define ANALYZER_REBUILD_KEEPER_H

#include "analyzer/rebuild/batch.h"

/* The start of every frame of a sink that uses a keeper. */
struct keeper_frame {
    struct frame frame;
    int64_t child_floor_ns; /* the fan-out cap has no room for a child this short */
    uint32_t first_entry;   /* where its subtree starts in the list */
    uint32_t kept_children; /* at most so many are in the list */
};

struct kept_call {
    uint64_t id;
    int64_t start_ns;
    int64_t busy_ns;
    int64_t gap_ns;
    int64_t children_ns;
    uint64_t children;
    uint32_t site;
    uint32_t subtree; /* entries, itself included */
    uint32_t depth;
    uint16_t ended;
    bool is_open; /* at the end of the trace, which outranks any length */
};

struct kept_list {
    struct kept_call *calls;
    uint32_t length;
    uint32_t limit; /* growing past it counts against the keeper's budget */
    uint32_t capacity;
    uint32_t thread;
    struct stack *stack; /* NULL once the thread has ended */
    bool is_closing;     /* the calls that end from now on were open at the end */
};

struct keeper {
    int64_t floor_ns; /* the call cap has no room for a call this short */
    size_t max_depth, max_fanout, max_calls;
    size_t children_due; /* with so many listed, a frame needs keeper_apply_caps */
    size_t held;         /* the sum of the lists' limits */
    size_t budget;       /* when `held` passes it, the shortest calls go */
    bool has_dropped;
    GPtrArray *lists;
    struct catalog *catalog;
    struct batch *batch;
};

void keeper_init(struct keeper *keeper, struct caps caps, struct catalog *catalog,
                 struct batch *batch);
void keeper_clear(struct keeper *keeper);

struct kept_list *keeper_begin_thread(struct keeper *keeper, struct stack *stack);
void keeper_end_thread(struct keeper *keeper, struct kept_list *list);

static inline void keeper_enter(const struct kept_list *list, struct keeper_frame *frame)
{
    frame->child_floor_ns = -1;
    frame->first_entry = list->length;
    frame->kept_children = 0;
}

static inline bool keeper_is_full(const struct kept_list *list)
{
    return list->length == list->limit;
}

/* The two slow halves of keeper_leave, before and after it lists a call. */
void keeper_make_room(struct keeper *keeper, struct kept_list *list, struct keeper_frame *frame);
void keeper_apply_caps(struct keeper *keeper, struct kept_list *list, struct keeper_frame *parent);

static inline void keeper_leave(struct keeper *keeper, struct kept_list *list,
                                struct keeper_frame *frame, struct keeper_frame *parent,
                                size_t depth, int64_t busy_ns, enum ended ended)
{
    bool is_open = ended == ENDED_UNFINISHED && list->is_closing;
    if ((busy_ns <= MAX(keeper->floor_ns, parent->child_floor_ns) && !is_open) ||
        G_UNLIKELY(depth >= keeper->max_depth)) {
        list->length = frame->first_entry;
        return;
    }
    if (G_UNLIKELY(frame->kept_children > keeper->max_fanout || keeper_is_full(list)))
        keeper_make_room(keeper, list, frame);
    uint32_t length = list->length++;
    list->calls[length] = (struct kept_call){
        .id = frame->frame.id,
        .start_ns = frame->frame.start_ns,
        .busy_ns = busy_ns,
        .gap_ns = frame_gap_ns(list->stack, &frame->frame),
        .children_ns = frame->frame.children_ns,
        .children = frame->frame.children,
        .site = frame->frame.site,
        .subtree = length + 1 - frame->first_entry,
        .depth = (uint32_t)depth,
        .ended = ended,
        .is_open = is_open,
    };
    if (G_UNLIKELY(++parent->kept_children >= keeper->children_due))
        keeper_apply_caps(keeper, list, parent);
}

/* After every thread has ended. Applies the call cap, and notes what the caps
 * left out of `calls` in all. */
void keeper_settle(struct keeper *keeper, uint64_t calls);
/* Then hands on the rows. `functions` is indexed by site. */
void keeper_emit(struct keeper *keeper, const uint32_t *functions);

#endif
