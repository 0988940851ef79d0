/* A draft is one commit in the making, on any path but the fast one. Safe in a signal handler. */
#ifndef LIBTRACE_DRAFT_H
#define LIBTRACE_DRAFT_H

#include "libtrace/recorder.h"

struct draft {
    struct recorder *recorder;
    position_t began;
    uint64_t gate;  /* for the fast path afterwards */
    uint64_t ticks; /* its time if that is fixed already, or 0 */
    uint8_t *at;
    uint32_t depth;
    bool losing; /* its records go nowhere: calls are being lost, or the recorder is quiet */
};

/* Marks the thread's recorder busy, with room for a commit and a frame.
 * Returns false if the process is not recording. */
bool draft_open(struct draft *draft);

/* Commits and releases. Returns false if a signal handler got in first, and all is to redo. */
bool draft_close(struct draft *draft);

/* The two halves of that, for who has work to do between them. */
void draft_commit(struct draft *draft);
bool draft_release(struct draft *draft);

/* With signals blocked, a draft needs no more than this and draft_commit. */
ALWAYS_INLINE void draft_begin(struct draft *draft, struct recorder *recorder)
{
    draft->recorder = recorder;
    draft->began = recorder->position;
    draft->ticks = 0;
    draft->depth = position_depth(draft->began);
    draft->losing = recorder->state != RECORDER_OPEN || recorder->quiet;
    draft->at = draft->losing ? recorder->discard
                              : recorder_records(recorder) + position_offset(draft->began);
}

ALWAYS_INLINE uint64_t draft_ticks(const struct draft *draft)
{
    return draft->ticks ? draft->ticks : process_ticks();
}

ALWAYS_INLINE uint32_t draft_offset(const struct draft *draft)
{
    return draft->losing ? position_offset(draft->began)
                         : (uint32_t)(draft->at - recorder_records(draft->recorder));
}

ALWAYS_INLINE struct frame *draft_top(const struct draft *draft)
{
    return recorder_top(draft->recorder, draft->depth);
}

/* A time that has passed, 0 too, means that of the last record. */
void draft_escape(struct draft *draft, enum trace_escape type, uint64_t ticks,
                  const uint64_t *values, unsigned count);

/* Ends the frames above `depth`, if there are any. */
void draft_unwind(struct draft *draft, uint32_t depth);

#endif
