/* Opens, fills and commits drafts. */
#include "libtrace/draft.h"

#include "libtrace/header.h"
#include "libtrace/steering.h"
#include "libtrace/takeback.h"
#include "libtrace/upkeep.h"

ALWAYS_INLINE bool is_usable(const struct recorder *recorder)
{
    position_t position = recorder->position;
    if (recorder != thread_local_state.recorder || !header_is_intact(&process.output) ||
        position_depth(position) >= recorder->frame_capacity)
        return false;
    if (!recorder->scratch && !steering_is_current(recorder->thread))
        return false;
    if (recorder->quiet)
        return true;
    if (recorder->state == RECORDER_OPEN)
        return recorder_has_room(recorder, position) && recorder->slot_count < TRACE_MAX_SLOTS;
    return recorder->state == RECORDER_LOSING && process_ticks() < recorder->thread->retry_ticks;
}

/* The recorder's own gate, given the header's. */
ALWAYS_INLINE uint64_t gate_for(const struct draft *draft, uint64_t gate)
{
    const struct recorder *recorder = draft->recorder;
    uint64_t mode = process_gate_is_sampled(gate) ? MODE_SAMPLED : 0;
    bool has_clock = mode || process.clock == TRACE_CLOCK_CYCLES;
    if (!header_is_intact(&process.output))
        return RECORDER_GATE_CLOSED;
    if (recorder->scratch)
        return has_clock ? gate ^ mode : RECORDER_GATE_CLOSED;
    if (!steering_is_current(recorder->thread))
        return RECORDER_GATE_CLOSED;
    uint64_t levels = process.last_level ? MODE_LEVELS : 0;
    if (recorder->quiet)
        return gate ^ (levels | MODE_QUIET);
    if (draft->losing || !has_clock || recorder->thread->saves_each_event)
        return RECORDER_GATE_CLOSED;
    return gate ^ (levels | mode | (process.min_ticks ? MODE_MIN_TIME : 0) |
                   (recorder->switches ? MODE_OFF_CPU : 0));
}

/* The gate is read first, so that whatever changes later also closes it again. */
ALWAYS_INLINE void catch_up(struct draft *draft)
{
    struct recorder *recorder = draft->recorder;
    if (process.settings.off_cpu)
        recorder->switches = off_cpu_ring_of(recorder->thread);
    draft->gate = gate_for(draft, process_gate());
    if (__atomic_load_n(&process_page.unloading, __ATOMIC_ACQUIRE) > 0)
        draft->gate = RECORDER_GATE_CLOSED;
    uint32_t unloads = __atomic_load_n(&process.unloads, __ATOMIC_ACQUIRE);
    if (recorder->unloads != unloads && !draft->losing) {
        slots_clear(recorder->slot_table);
        recorder->unloads = unloads;
    }
}

bool draft_open(struct draft *draft)
{
    for (bool is_again = false; process_is_recording(); is_again = true) {
        struct recorder *recorder = thread_local_state.recorder;
        if (recorder && !recorder->busy) {
            recorder->busy = (uintptr_t)draft;
            SIGNAL_FENCE();
            if (recorder->thread->process_image == process_page.image && is_usable(recorder)) {
                draft_begin(draft, recorder);
                catch_up(draft);
                /* Under a debugger, upkeep itself always ends with a switch. */
                if (!process.settings.off_cpu || off_cpu_stamp(draft) || is_again)
                    return true;
            }
            recorder_release(recorder, (uintptr_t)draft, 0);
        }
        upkeep_run();
    }
    return false;
}

void draft_commit(struct draft *draft)
{
    position_t position = position_make(draft_offset(draft), draft->depth);
    if (draft->losing) {
        SIGNAL_FENCE();
        draft->recorder->position = position;
    } else {
        recorder_commit(draft->recorder, position);
    }
}

bool draft_release(struct draft *draft)
{
    draft->recorder->gate =
        draft_top(draft)->state & FRAME_LEAVING ? RECORDER_GATE_CLOSED : draft->gate;
    return recorder_release(draft->recorder, (uintptr_t)draft, draft->began);
}

bool draft_close(struct draft *draft)
{
    draft_commit(draft);
    if (UNLIKELY(draft->recorder->thread->saves_each_event)) {
        uint64_t mask = kernel_block_signals();
        buffer_save(draft->recorder->buffer);
        kernel_restore_signals(mask);
    }
    return draft_release(draft);
}

void draft_escape(struct draft *draft, enum trace_escape type, uint64_t ticks,
                  const uint64_t *values, unsigned count)
{
    draft->at[0] = TRACE_ESCAPE;
    draft->at[1] = (uint8_t)type;
    uint8_t *length = trace_put_varint(draft->at + 2, recorder_advance(draft->recorder, ticks));
    uint8_t *end = length + 1;
    for (unsigned i = 0; i < count; i++)
        end = trace_put_varint(end, values[i]);
    *length = (uint8_t)(end - length - 1); /* no payload reaches 128 bytes */
    draft->at = end;
}

void draft_unwind(struct draft *draft, uint32_t depth)
{
    if (draft->depth > depth && process.min_ticks)
        takeback_short_calls(draft, depth, draft_ticks(draft));
    if (draft->depth <= depth)
        return;
    uint64_t count = recorder_shown_frames(draft->recorder, draft->depth) -
                     recorder_shown_frames(draft->recorder, depth);
    if (count > 0)
        draft_escape(draft, TRACE_ESCAPE_UNWIND, draft_ticks(draft), &count, 1);
    draft->depth = depth;
}
