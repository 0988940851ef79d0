/* The analyzer's inner loop: the part of a profile's work that needs no call to a function,
 * and so keeps its state in registers. That is all but a few records in a thousand. */
#ifndef ANALYZER_REBUILD_SPRINT_H
#define ANALYZER_REBUILD_SPRINT_H

#include "analyzer/rebuild/call_log.h"
#include "analyzer/rebuild/keeper.h"
#include "analyzer/rebuild/stack.h"

struct profile_frame {
    struct keeper_frame kept;
    uint64_t log_place;
    int64_t other_descendants; /* beyond the frame's count of children */
};

static inline void profile_frame_begin(struct profile_frame *frame, const struct keeper *keeper,
                                       const struct kept_list *list, uint64_t log_place)
{
    keeper_enter(keeper, list, &frame->kept);
    frame->log_place = log_place;
    frame->other_descendants = 0;
}

static inline int64_t profile_frame_descendants(const struct profile_frame *frame)
{
    return (int64_t)frame->kept.frame.children + frame->other_descendants;
}

/* Moves `place` on to the first record that needs more. The log must have chosen for a call
 * from the top frame, and every site must fit in its entries. */
void sprint(struct call_log *log, const struct keeper *keeper, const struct stack *stack,
            const struct record_run *run, struct run_place *place);

#endif
