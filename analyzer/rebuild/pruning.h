/* Takes the shortest calls out of a keeper's lists. */
#ifndef ANALYZER_REBUILD_PRUNING_H
#define ANALYZER_REBUILD_PRUNING_H

#include "analyzer/rebuild/cutoff.h"
#include "analyzer/rebuild/keeper.h"

/* Drops all but the longest children of an open frame, with their subtrees. Returns the
 * duration of the shortest that stays, or -1 if all do. */
int64_t pruning_limit_fanout(struct kept_list *list, struct keeper_frame *frame, size_t most);

/* Longer calls stay. Of equally long ones the outer do, so that none loses its parent. */
struct pruning {
    uint64_t rank; /* a duration, or INT64_MAX for a call that was open at the end */
    struct cutoff outwardness;
};

/* The lists must hold more than `room` calls. */
struct pruning pruning_choose(const GPtrArray *lists, size_t room);
/* Once for each list. `height` frames of its thread are open. */
void pruning_apply(struct pruning *pruning, struct kept_list *list, size_t height);

#endif
