/* Removes enters from the end of a chunk, and keeps the slots and gaps that lie among them. */
#include "libtrace/takeback.h"

static const uint8_t *add_varint(const uint8_t *at, uint64_t *sum)
{
    for (unsigned shift = 0;; shift += 7) {
        *sum += (uint64_t)(*at & 0x7f) << shift;
        if (!(*at++ & 0x80))
            return at;
    }
}

/* Returns where the record ends, and adds its time to *ticks. NULL if it ties the calls around it
 * to the trace. Of an escape, *rest is what follows its ticks. */
static const uint8_t *skip(const uint8_t *at, uint64_t *ticks, const uint8_t **rest)
{
    if (*at == TRACE_ESCAPE) {
        const uint8_t *size = *rest = add_varint(at + 2, ticks);
        bool can_move =
            at[1] == TRACE_ESCAPE_SLOT || (at[1] == TRACE_ESCAPE_GAP && size[1] < TRACE_GAP_PAUSED);
        return can_move ? size + 1 + *size : NULL;
    }
    *rest = NULL;
    at += *at == TRACE_TAIL_CALL;
    uint8_t first = *at++;
    if (!(first & TRACE_ENTER_BIT))
        return NULL;
    if (first == TRACE_LONG_ENTER)
        at = add_varint(at, ticks);
    else
        *ticks += first / 2;
    return at + (*at < TRACE_SHORT_SLOTS ? 1 : 2);
}

/* The depth at which the outermost call that can be taken back was made. */
static uint32_t find_outermost(const struct draft *draft, uint32_t lowest, uint64_t now)
{
    const struct recorder *recorder = draft->recorder;
    uint32_t outermost = draft->depth;
    for (uint32_t depth = draft->depth; depth > lowest; depth--) {
        const struct frame *frame = recorder_top(recorder, depth);
        if (process_hides_level(frame_level(frame)))
            continue;
        if (frame->call_id - recorder->first_call_id >= draft_offset(draft) ||
            (int64_t)(now - frame->start_ticks) >= (int64_t)process.min_ticks)
            break;
        if (!(frame->state & FRAME_HOP_MASK))
            outermost = depth - 1;
    }
    return outermost;
}

/* The file is cut back before anything moves, so it is sound at every moment. A gap takes on the
 * ticks of the enters before it, in fewer bytes than they had. */
static void rewrite(struct draft *draft, uint8_t *first, uint32_t depth)
{
    const uint8_t *end = draft->at;
    draft->at = first;
    draft->depth = depth;
    draft_commit(draft);
    uint64_t ticks = 0;
    for (const uint8_t *at = first, *rest; at < end;) {
        uint8_t type = at[1];
        at = skip(at, &ticks, &rest);
        if (!at || at > end) /* The file was ruined meanwhile. */
            break;
        if (!rest)
            continue;
        uint64_t moved_ticks = type == TRACE_ESCAPE_GAP ? ticks : 0;
        ticks -= moved_ticks;
        draft->at[0] = TRACE_ESCAPE;
        draft->at[1] = type;
        draft->at = trace_put_varint(draft->at + 2, moved_ticks);
        while (rest < at)
            *draft->at++ = *rest++;
    }
    draft->recorder->last_ticks -= ticks;
    draft_commit(draft);
}

void takeback_short_calls(struct draft *draft, uint32_t depth, uint64_t ticks)
{
    struct recorder *recorder = draft->recorder;
    if (draft->losing || recorder->scratch)
        return;
    uint32_t outermost = find_outermost(draft, depth, ticks);
    if (outermost == draft->depth)
        return;
    uint8_t *first = recorder_records(recorder) +
                     (recorder->frames[outermost].call_id - recorder->first_call_id);
    uint64_t skipped_ticks = 0;
    for (const uint8_t *at = first, *rest; at < draft->at;)
        if (!(at = skip(at, &skipped_ticks, &rest)))
            return;
    uint64_t mask = kernel_block_signals();
    if (!recorder->taken) {
        rewrite(draft, first, outermost);
        /* What is left to do is a commit from here. */
        if (outermost > depth)
            draft->began = recorder->position;
    }
    kernel_restore_signals(mask);
}
