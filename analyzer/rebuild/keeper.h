/* Keeps the longest single calls, with their ancestors, within the caps.
 *
 * Each thread has a list of its ended calls that may yet be kept, children
 * before parents. A call's subtree is thus the stretch that ends with it, and a
 * call that is too short takes its subtree out by shortening the list. No call
 * is longer than its parent, so the longest calls always form whole trees. */
#ifndef ANALYZER_REBUILD_KEEPER_H
#define ANALYZER_REBUILD_KEEPER_H

#include "analyzer/rebuild/batch.h"
#include "formats/rarely.h"

/* The start of every frame of a sink that uses a keeper. */
struct keeper_frame {
    struct frame frame;
    int64_t child_floor_ns; /* the caps have no room for a child this short */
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
    size_t children_due; /* with so many listed, a frame needs keeper_admit */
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

static inline void keeper_enter(const struct keeper *keeper, const struct kept_list *list,
                                struct keeper_frame *frame)
{
    frame->child_floor_ns = keeper->floor_ns;
    frame->first_entry = list->length;
    frame->kept_children = 0;
}

static inline bool keeper_is_full(const struct kept_list *list)
{
    return list->length == list->limit;
}

/* Whether a call that has ended, and is not open at the end, may yet be kept. */
static inline bool keeper_wants(const struct keeper *keeper, const struct keeper_frame *parent,
                                size_t depth, int64_t busy_ns)
{
    return busy_ns > parent->child_floor_ns && !RARELY(depth >= keeper->max_depth);
}

static inline void keeper_drop(struct kept_list *list, const struct keeper_frame *frame)
{
    list->length = frame->first_entry;
}

/* Whether keeper_list is all that there is to do for a call that is wanted. */
static inline bool keeper_has_room(const struct keeper *keeper, const struct kept_list *list,
                                   const struct keeper_frame *frame,
                                   const struct keeper_frame *parent)
{
    return !RARELY(frame->kept_children > keeper->max_fanout) && !RARELY(keeper_is_full(list)) &&
           !RARELY(parent->kept_children + 1 >= keeper->children_due);
}

static inline struct kept_call *keeper_list(struct kept_list *list,
                                            const struct keeper_frame *frame,
                                            struct keeper_frame *parent, size_t depth,
                                            int64_t busy_ns, int64_t gap_ns)
{
    struct kept_call *call = &list->calls[list->length++];
    *call = (struct kept_call){
        .id = frame->frame.id,
        .start_ns = frame->frame.start_ns,
        .busy_ns = busy_ns,
        .gap_ns = gap_ns,
        .children_ns = frame->frame.children_ns,
        .children = frame->frame.children,
        .site = frame->frame.site,
        .subtree = list->length - frame->first_entry,
        .depth = (uint32_t)depth,
        .ended = ENDED_RETURN,
    };
    parent->kept_children++;
    return call;
}

/* keeper_list with all that it may take before and after. */
void keeper_admit(struct keeper *keeper, struct kept_list *list, struct keeper_frame *frame,
                  struct keeper_frame *parent, size_t depth, int64_t busy_ns, enum ended ended);

static inline bool keeper_is_open(const struct kept_list *list, enum ended ended)
{
    return ended == ENDED_UNFINISHED && list->is_closing;
}

static inline void keeper_leave(struct keeper *keeper, struct kept_list *list,
                                struct keeper_frame *frame, struct keeper_frame *parent,
                                size_t depth, int64_t busy_ns, enum ended ended)
{
    if (keeper_is_open(list, ended) ? depth < keeper->max_depth
                                    : keeper_wants(keeper, parent, depth, busy_ns))
        keeper_admit(keeper, list, frame, parent, depth, busy_ns, ended);
    else
        keeper_drop(list, frame);
}

/* After every thread has ended. Applies the call cap, and notes what the caps
 * left out of `calls` in all. */
void keeper_settle(struct keeper *keeper, uint64_t calls);
/* Then hands on the rows. */
void keeper_emit(struct keeper *keeper);

#endif
