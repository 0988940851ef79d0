/* The life of a chunk: begun in a live buffer with its stack, then checksummed and appended. */
#include "libtrace/chunk.h"

#include "libtrace/cost.h"
#include "libtrace/draft.h"
#include "libtrace/loss.h"
#include "libtrace/modules.h"
#include "libtrace/notes.h"
#include "libtrace/thread.h"
#include "libtrace/ticks.h"

enum {
    ALWAYS_STATED_FRAMES = 256,
    FRAME_RECORD_BYTES = 28, /* about */
    BYTES_PER_STATED_BYTE = 8,
    MANY_SLOTS = 512,      /* each costs as much as three calls, and takes the room of six */
    RETRY_TICKS = 1 << 26, /* about a tenth of a second on either clock */
};

static void start_losing(struct recorder *recorder, long error)
{
    struct thread *thread = recorder->thread;
    if (!thread->lost_since_ticks)
        thread->lost_since_ticks = thread->upkeep_ticks;
    thread->retry_ticks = process_ticks() + RETRY_TICKS;
    recorder->state = RECORDER_LOSING;
    recorder->gate = RECORDER_GATE_CLOSED;
    recorder->stack->must_state = true;
    if (recorder->buffer)
        recorder->live->chunk.lost_errno = (uint32_t)-error;
    loss_of_calls(error);
}

void chunk_retire(struct recorder *recorder)
{
    if (recorder->state == RECORDER_CLOSED || !recorder->buffer) {
        recorder->state = RECORDER_CLOSED;
        return;
    }
    struct trace_live *live = recorder->live;
    uint32_t bytes = position_offset(recorder->position);
    /* An interrupted hook may have committed and not yet published. */
    __atomic_store_n(&live->used_bytes, bytes, __ATOMIC_RELEASE);
    thread_describe(recorder->thread, &live->chunk);
    int64_t offset = buffer_write_chunk(live, bytes);
    if (offset < 0) {
        start_losing(recorder, offset);
        return;
    }
    recorder->thread->written_bytes += bytes;
    recorder->state = RECORDER_CLOSED;
    recorder->gate = RECORDER_GATE_CLOSED;
}

/* Keeps the buffer that it has if there is no larger one to be had. */
static bool find_buffer(struct recorder *recorder, uint32_t size)
{
    struct buffer *old = recorder->buffer;
    size = buffer_allowed_size(size);
    if (old && old->size >= size)
        return true;
    long error = 0;
    struct buffer *buffer = buffer_take(size, &error);
    if (!buffer) {
        if (!old)
            start_losing(recorder, error);
        return old != NULL;
    }
    recorder->buffer = buffer;
    recorder->live = buffer->live;
    recorder->slot_table = &buffer->slots;
    recorder->slots = buffer->slots.entries;
    recorder->slot_mask = buffer->slots.mask;
    recorder->limit_bytes = buffer->capacity_bytes - RECORDER_SLACK_BYTES;
    if (old)
        buffer_hand_on(old);
    return true;
}

static void begin(struct recorder *recorder)
{
    struct thread *thread = recorder->thread;
    struct trace_live *live = recorder->live;
    uint64_t lost_since = thread->lost_since_ticks;
    recorder->last_ticks = lost_since ? lost_since : off_cpu_chunk_start(recorder);
    live->used_bytes = 0;
    live->chunk = (struct trace_chunk){
        .image = thread->image,
        .stream = thread->stream,
        .sequence = thread->next_sequence++,
        .start_ticks = recorder->last_ticks,
        .pair = ticks_pair(process.clock),
        .stack = recorder->stack->id,
        .turn = recorder->stack->turn,
        .tid = thread->tid,
        .creator_stream = thread->creator_stream,
        .created_ticks = thread->created_ticks,
    };
    thread_copy_description(thread, &live->chunk);
    uint64_t number = __atomic_add_fetch(&process.output.header->last_chunk, 1, __ATOMIC_RELAXED);
    __atomic_store_n(&live->chunk.number, number, __ATOMIC_RELEASE);

    slots_clear(recorder->slot_table);
    recorder->slot_count = 0;
    recorder->first_call_id = trace_call_id(number, 0);
    recorder->position = position_make(0, position_depth(recorder->position));
    recorder->state = RECORDER_OPEN;
    thread->lost_since_ticks = 0;
    if (lost_since)
        chunk_put_gap(recorder, TRACE_GAP_LOST, lost_since, thread->upkeep_ticks);
}

/* Returns whether it began a chunk. */
static bool renew_if_full(struct recorder *recorder)
{
    /* The short calls that are open when a chunk ends can no longer be taken back. */
    uint32_t size = process.min_ticks ? BUFFER_BUSY_SIZE - 1 : 0;
    if (recorder->state == RECORDER_OPEN) {
        if (recorder_has_room(recorder, recorder->position) &&
            recorder->slot_count < TRACE_MAX_SLOTS)
            return false;
        size = recorder->buffer->size;
        /* The first chunk too, for a short run that will crash or be killed. */
        if (size >= BUFFER_BUSY_SIZE || !cost_is_measured())
            cost_measure(&recorder->live->chunk);
        size += size < BUFFER_BUSY_SIZE || recorder->slot_count > MANY_SLOTS;
    } else if (recorder->state == RECORDER_LOSING &&
               process_ticks() < recorder->thread->retry_ticks) {
        return false;
    }
    chunk_retire(recorder);
    if (recorder->state != RECORDER_CLOSED || !find_buffer(recorder, size))
        return false;
    begin(recorder);
    return true;
}

void chunk_make_room(struct recorder *recorder)
{
    if (!recorder->quiet && renew_if_full(recorder))
        chunk_state_stack(recorder);
}

static void state_frame(struct recorder *recorder, struct frame *frame)
{
    uint64_t values[3 + MODULES_SITE_VALUES] = {0};
    while (!modules_find_site(frame->site, values + 3) && process_is_recording())
        modules_describe_site(frame->site);
    struct draft draft;
    draft_begin(&draft, recorder);
    if (!frame->call_id) {
        frame->call_id = recorder->first_call_id + draft_offset(&draft);
        frame->start_ticks = recorder->last_ticks;
        if (!(frame->state & (FRAME_LEAVING | FRAME_CLEANS_UP)))
            frame->enter.end_id = 0;
    }
    values[0] = frame->call_id;
    values[1] =
        recorder->last_ticks > frame->start_ticks ? recorder->last_ticks - frame->start_ticks : 0;
    values[2] = frame->state & FRAME_HOP_MASK;
    draft_escape(&draft, TRACE_ESCAPE_FRAME, 0, values, 3 + MODULES_SITE_VALUES);
    draft_commit(&draft);
}

static bool is_due(const struct recorder *recorder, uint64_t depth)
{
    const struct call_stack *stack = recorder->stack;
    uint64_t written = recorder->thread->written_bytes;
    if (stack->must_state)
        return true;
    if (stack->stated_chunk == recorder->live->chunk.number)
        return false;
    /* A count from another thread wraps around, and so makes it due. */
    return depth <= ALWAYS_STATED_FRAMES ||
           written - stack->stated_bytes >= depth * FRAME_RECORD_BYTES * BYTES_PER_STATED_BYTE;
}

void chunk_state_stack(struct recorder *recorder)
{
    struct call_stack *stack = recorder->stack;
    uint32_t all = position_depth(recorder->position);
    uint64_t depth = recorder_shown_frames(recorder, all);
    uint32_t first = process.last_level ? all - frame_level(recorder_top(recorder, all)) : 0;
    if (recorder->state != RECORDER_OPEN || recorder->quiet) {
        stack->must_state = true;
        return;
    }
    if (!is_due(recorder, depth))
        return;
    struct draft draft;
    draft_begin(&draft, recorder);
    if (!(recorder->live->chunk.flags & TRACE_CHUNK_SWITCHES))
        recorder->live->chunk.flags |= TRACE_CHUNK_WHOLE_STACK;
    draft_escape(&draft, TRACE_ESCAPE_STACK, 0, &depth, 1);
    draft_commit(&draft);
    for (uint32_t i = 0; i < depth; i++) {
        renew_if_full(recorder);
        if (recorder->state != RECORDER_OPEN)
            return;
        state_frame(recorder, &recorder->frames[first + i]);
    }
    renew_if_full(recorder);
    if (recorder->state == RECORDER_OPEN)
        notes_put_missed(recorder);
    /* So that the statement is not made again for the sake of the room that it took. */
    renew_if_full(recorder);
    if (recorder->state != RECORDER_OPEN)
        return;
    stack->must_state = false;
    stack->stated_chunk = recorder->live->chunk.number;
    stack->stated_bytes = recorder->thread->written_bytes;
}

void chunk_pause(struct recorder *recorder, uint64_t earlier_ticks)
{
    struct thread *thread = recorder->thread;
    uint64_t ticks = thread->upkeep_ticks;
    chunk_make_room(recorder);
    uint64_t from_ticks = ticks > earlier_ticks ? ticks - earlier_ticks : 0;
    off_cpu_record_before(recorder, from_ticks);
    chunk_put_gap(recorder, TRACE_GAP_PAUSED, from_ticks, ticks);
    thread->heard_ticks = recorder->last_ticks;
    thread->heard_stack = recorder->stack->id;
    recorder->stack->must_state = true;
    recorder->quiet = true;
}

void chunk_resume(struct recorder *recorder)
{
    struct thread *thread = recorder->thread;
    struct call_stack *stack = recorder->stack;
    recorder->quiet = false;
    recorder->last_ticks = thread->heard_ticks;
    stack->must_state = true;
    thread->switches.stated_chunk = 0;
    renew_if_full(recorder);
    struct draft draft;
    draft_begin(&draft, recorder);
    if (stack->id == thread->heard_stack || draft.losing) {
        draft_escape(&draft, TRACE_ESCAPE_TIME, thread->upkeep_ticks, NULL, 0);
    } else {
        uint64_t values[] = {stack->id, ++stack->turn};
        draft_escape(&draft, TRACE_ESCAPE_SWITCH, thread->upkeep_ticks, values, 2);
        recorder->live->chunk.flags |= TRACE_CHUNK_SWITCHES;
    }
    draft_commit(&draft);
    chunk_state_stack(recorder);
}

void chunk_put_gap(struct recorder *recorder, enum trace_gap cause, uint64_t from_ticks,
                   uint64_t to_ticks)
{
    struct draft draft;
    draft_begin(&draft, recorder);
    uint64_t values[] = {cause, to_ticks > from_ticks ? to_ticks - from_ticks : 0};
    draft_escape(&draft, TRACE_ESCAPE_GAP, to_ticks, values, 2);
    draft_commit(&draft);
}
