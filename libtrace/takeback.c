/* Removes enters from the end of a chunk, and keeps the slots that were defined among them. */
#include "libtrace/takeback.h"

enum {
    SLOT_HEAD_BYTES = 4 /* escape, type, no ticks, length */
};

static bool is_slot(const uint8_t *at)
{
    return at[0] == TRACE_ESCAPE && at[1] == TRACE_ESCAPE_SLOT;
}

/* Returns where the record ends and adds its time to *ticks; NULL unless it is an enter or slot. */
static const uint8_t *skip(const uint8_t *at, uint64_t *ticks)
{
    if (is_slot(at))
        return at + SLOT_HEAD_BYTES + at[SLOT_HEAD_BYTES - 1];
    at += *at == TRACE_TAIL_CALL;
    uint8_t first = *at++;
    if (first == TRACE_ESCAPE || !(first & TRACE_ENTER_BIT))
        return NULL;
    if (first == TRACE_LONG_ENTER) {
        unsigned shift = 0;
        do {
            *ticks += (uint64_t)(*at & 0x7f) << shift;
            shift += 7;
        } while (*at++ & 0x80);
    } else {
        *ticks += first / 2;
    }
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

/* The file is cut back before anything moves, so it is sound at every moment. */
static void rewrite(struct draft *draft, uint8_t *first, uint32_t depth, uint64_t ticks)
{
    const uint8_t *end = draft->at;
    draft->at = first;
    draft->depth = depth;
    draft->recorder->last_ticks -= ticks;
    draft_commit(draft);
    for (const uint8_t *at = first; at < end;) {
        const uint8_t *next = skip(at, &ticks);
        if (is_slot(at))
            while (at < next)
                *draft->at++ = *at++;
        at = next;
    }
    draft_commit(draft);
}

void takeback_short_calls(struct draft *draft, uint32_t depth)
{
    struct recorder *recorder = draft->recorder;
    if (draft->losing || recorder->scratch)
        return;
    uint32_t outermost = find_outermost(draft, depth, process_ticks());
    if (outermost == draft->depth)
        return;
    uint8_t *first = recorder_records(recorder) +
                     (recorder->frames[outermost].call_id - recorder->first_call_id);
    uint64_t ticks = 0;
    for (const uint8_t *at = first; at < draft->at;)
        if (!(at = skip(at, &ticks)))
            return;
    uint64_t mask = kernel_block_signals();
    if (!recorder->taken) {
        rewrite(draft, first, outermost, ticks);
        /* What is left to do is a commit from here. */
        if (outermost > depth)
            draft->began = recorder->position;
    }
    kernel_restore_signals(mask);
}
