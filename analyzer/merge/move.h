/* How a part's calls get the whole's ids and moments. */
#ifndef ANALYZER_MERGE_MOVE_H
#define ANALYZER_MERGE_MOVE_H

#include "formats/catalog.h"

struct move {
    int64_t part_traces, all_traces;
    int64_t earlier_traces, earlier_threads; /* of the parts before it */
    int64_t shift_ns;
};

/* A frame that was open before its thread's first record has an id from 2^52 on, by its thread.
 * For the others, see merged_source.c. */
static inline int64_t move_call_id(const struct move *move, int64_t id)
{
    uint64_t own = (uint64_t)id, traces = (uint64_t)MAX(move->part_traces, 1);
    if (id == UNKNOWN)
        return UNKNOWN;
    if (id >= INT64_C(1) << 52)
        return (int64_t)(own + ((uint64_t)move->earlier_threads << 24));
    return (int64_t)(own / traces * (uint64_t)move->all_traces + own % traces +
                     (uint64_t)move->earlier_traces);
}

#endif
