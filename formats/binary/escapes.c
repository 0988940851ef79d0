/* Turns escapes into slots, gaps, stated stacks and switches. notes.c has the rest. */
#include "formats/binary/escapes.h"

#include "formats/binary/notes.h"

static uint32_t process_of(const struct decoder *decoder)
{
    return decoder->stream->thread->process;
}

static void define_slot(struct decoder *decoder, struct cursor *payload)
{
    struct record_run *run = &decoder->run;
    if (run->slots == decoder->slots->len)
        g_array_set_size(decoder->slots, run->slots * 2 + 16);
    g_array_index(decoder->slots, uint32_t, run->slots++) =
        sites_read_slot(decoder->sites, process_of(decoder), payload);
    run->sites = &g_array_index(decoder->slots, uint32_t, 0);
}

static void read_gap(struct decoder *decoder, struct cursor *payload, uint64_t delta_ticks)
{
    uint64_t cause = cursor_varint(payload);
    uint64_t length_ticks = cursor_varint(payload);
    if (payload->failed || !decoder->lane->is_known)
        return;
    uint64_t start_ticks = decoder->run.ticks - MIN(length_ticks, delta_ticks);
    /* First, since any event that follows the start of a gap ends it. */
    if (cause == TRACE_GAP_PAUSED || cause == TRACE_GAP_LOST)
        notes_end_states(decoder, start_ticks);
    event_queue_add(decoder->queue, EVENT_SUSPEND, decoder->lane,
                    tick_scale_ns(&decoder->run.scale, start_ticks));
    if (cause == TRACE_GAP_PAUSED || cause == TRACE_GAP_LOST)
        decoder->lane->is_known = false;
    else
        decoder_emit(decoder, EVENT_TIME);
}

static void end_stack_if_whole(struct decoder *decoder)
{
    if (decoder->frames_stated < decoder->frames_due)
        return;
    decoder_emit(decoder, EVENT_DEPTH)->count = decoder->frames_due;
    decoder->lane->is_known = true;
}

static void begin_stack(struct decoder *decoder, struct cursor *payload)
{
    decoder->frames_due = cursor_varint(payload);
    decoder->frames_stated = 0;
    if (!payload->failed)
        end_stack_if_whole(decoder);
}

static void read_frame(struct decoder *decoder, struct cursor *payload)
{
    if (decoder->frames_stated >= decoder->frames_due)
        return; /* The start of this stack was not read. */
    uint64_t call_id = cursor_varint(payload);
    cursor_varint(payload); /* Its age: what came before is not this reading's to count. */
    uint64_t hop = cursor_varint(payload);
    uint32_t site = sites_read(decoder->sites, process_of(decoder), payload);
    payload->failed |= call_id == 0 || call_id > INT64_MAX || hop > TRACE_FLAT_HOP;
    if (payload->failed)
        return;
    struct event *event = decoder_emit(decoder, EVENT_FRAME);
    event->site = site;
    event->call_id = call_id;
    event->hop = (uint32_t)hop;
    event->count = decoder->frames_stated++;
    end_stack_if_whole(decoder);
}

/* The escapes that mean something only on a known stack. */
static void read_stack_change(struct decoder *decoder, enum trace_escape type,
                              struct cursor *payload)
{
    if (type == TRACE_ESCAPE_UNWIND) {
        uint64_t count = cursor_varint(payload);
        decoder_emit(decoder, EVENT_UNWIND)->count = count;
    } else if (type == TRACE_ESCAPE_STRAY_LEAVE) {
        uint32_t function = sites_read_function(decoder->sites, process_of(decoder), payload);
        if (function)
            decoder_emit(decoder, EVENT_LEAVE)->function = function;
    }
}

static void read_switch(struct decoder *decoder, struct cursor *payload)
{
    uint64_t stack = cursor_varint(payload);
    uint64_t turn = cursor_varint(payload);
    if (payload->failed)
        return;
    notes_emit_state(decoder, TRACE_STATE_NONE);
    if (decoder->lane->is_known)
        decoder_emit(decoder, EVENT_SUSPEND);
    decoder_want_lane(decoder, stack, turn, false);
}

static void end_fiber(struct decoder *decoder)
{
    struct lane *lane = decoder->lane;
    if (lane->has_ended)
        return;
    decoder_emit(decoder, EVENT_END)->ended = ENDED_UNWOUND;
    lane->thread->end_ns = decoder_now_ns(decoder);
    lane->has_ended = true;
    lane->is_known = false;
}

bool escapes_read(struct decoder *decoder)
{
    struct record_run *run = &decoder->run;
    struct cursor cursor = {run->at + 1, run->end, false};
    enum trace_escape type = cursor_byte(&cursor);
    struct record record = {.next = cursor.at, .ticks = run->ticks};
    if (!record_add_ticks(run, &record))
        return false;
    cursor.at = record.next;
    struct cursor payload = cursor_take(&cursor, cursor_varint(&cursor));
    if (cursor.failed)
        return false;
    uint64_t delta_ticks = record.ticks - run->ticks;
    run->at = cursor.at;
    run->ticks = record.ticks;

    switch (type) {
    case TRACE_ESCAPE_SLOT:
        define_slot(decoder, &payload);
        break;
    case TRACE_ESCAPE_GAP:
        read_gap(decoder, &payload, delta_ticks);
        break;
    case TRACE_ESCAPE_STACK:
        if (!decoder->lane->has_ended)
            begin_stack(decoder, &payload);
        break;
    case TRACE_ESCAPE_FRAME:
        read_frame(decoder, &payload);
        break;
    case TRACE_ESCAPE_SWITCH:
        read_switch(decoder, &payload);
        break;
    case TRACE_ESCAPE_NOTE:
        notes_read(decoder, &payload);
        break;
    case TRACE_ESCAPE_STATE:
        notes_read_state(decoder, &payload);
        break;
    case TRACE_ESCAPE_FIBER_END:
        end_fiber(decoder);
        break;
    default:
        if (decoder->lane->is_known)
            read_stack_change(decoder, type, &payload);
        break;
    }
    return !payload.failed;
}
