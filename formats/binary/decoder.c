/* Turns one stream's chunks into events, and picks up again after damage. */
#include "formats/binary/decoder.h"

#include "formats/binary/notes.h"

struct event *event_queue_add(struct event_queue *queue, enum event_kind kind,
                              const struct lane *lane, int64_t at_ns)
{
    struct event *event = &queue->events[queue->count++];
    *event = (struct event){.kind = kind, .thread = lane->thread->id, .at_ns = at_ns};
    return event;
}

static int64_t now_ns(const struct decoder *decoder)
{
    return tick_scale_ns(&decoder->run.scale, decoder->run.ticks);
}

static struct event *emit(struct decoder *decoder, enum event_kind kind)
{
    return event_queue_add(decoder->queue, kind, decoder->lane, now_ns(decoder));
}

static void note(const struct decoder *decoder, enum anomaly_kind kind, uint64_t count,
                 const char *detail)
{
    catalog_note(decoder->layout->source->catalog, kind, decoder->stream->thread->id,
                 (int64_t)MIN(count, INT64_MAX), now_ns(decoder), detail);
}

/* What the thread did from here is not known, up to its next whole stack. */
static void lose_track(struct decoder *decoder)
{
    notes_emit_state(decoder, TRACE_STATE_NONE);
    if (decoder->lane && decoder->lane->is_known) {
        emit(decoder, EVENT_SUSPEND);
        decoder->lane->is_known = false;
    }
    decoder->frames_due = decoder->frames_stated = 0;
}

static struct place read_place(struct decoder *decoder, struct cursor *payload)
{
    uint64_t number = cursor_varint(payload);
    uint64_t address = cursor_varint(payload);
    return (struct place){payload->failed ? 0 : layout_module(decoder->layout, number), address};
}

static uint32_t add_function(struct decoder *decoder, struct place place)
{
    return catalog_add_function(decoder->layout->source->catalog, place,
                                decoder->stream->thread->process)
        ->id;
}

/* 0 if the payload is short. */
static uint32_t read_site(struct decoder *decoder, struct cursor *payload)
{
    struct place function = read_place(decoder, payload);
    struct place return_place = read_place(decoder, payload);
    struct place hook_place = read_place(decoder, payload);
    if (payload->failed)
        return 0;
    return catalog_add_site(decoder->layout->source->catalog, add_function(decoder, function),
                            return_place, hook_place)
        ->id;
}

static void define_slot(struct decoder *decoder, struct cursor *payload)
{
    uint32_t site = read_site(decoder, payload);
    g_array_append_val(decoder->sites, site);
    decoder->run.sites = &g_array_index(decoder->sites, uint32_t, 0);
    decoder->run.slots = decoder->sites->len;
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
        emit(decoder, EVENT_TIME);
}

static void end_stack_if_whole(struct decoder *decoder)
{
    if (decoder->frames_stated < decoder->frames_due)
        return;
    emit(decoder, EVENT_DEPTH)->count = decoder->frames_due;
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
    uint32_t site = read_site(decoder, payload);
    payload->failed |= call_id == 0 || call_id > INT64_MAX || hop > TRACE_FLAT_HOP;
    if (payload->failed)
        return;
    struct event *event = emit(decoder, EVENT_FRAME);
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
        emit(decoder, EVENT_UNWIND)->count = count;
    } else if (type == TRACE_ESCAPE_STRAY_LEAVE) {
        struct place place = read_place(decoder, payload);
        if (!payload->failed)
            emit(decoder, EVENT_LEAVE)->function = add_function(decoder, place);
    }
}

static enum decoder_state want_lane(struct decoder *decoder, uint64_t stack, uint64_t turn,
                                    bool joins_midway)
{
    decoder->wanted_stack = stack;
    decoder->turn = turn;
    decoder->joins_midway = joins_midway;
    decoder->frames_due = decoder->frames_stated = 0;
    return DECODER_WANTS_LANE;
}

static enum decoder_state read_switch(struct decoder *decoder, struct cursor *payload)
{
    uint64_t stack = cursor_varint(payload);
    uint64_t turn = cursor_varint(payload);
    if (payload->failed)
        return DECODER_RUNNING;
    notes_emit_state(decoder, TRACE_STATE_NONE);
    if (decoder->lane->is_known)
        emit(decoder, EVENT_SUSPEND);
    return want_lane(decoder, stack, turn, false);
}

static void end_fiber(struct decoder *decoder)
{
    struct lane *lane = decoder->lane;
    if (lane->has_ended)
        return;
    emit(decoder, EVENT_END)->ended = ENDED_UNWOUND;
    lane->thread->end_ns = now_ns(decoder);
    lane->has_ended = true;
    lane->is_known = false;
}

/* Gives up on the rest of the chunk. */
static enum decoder_state reject_record(struct decoder *decoder)
{
    /* A snapshot may have caught a call as it was being taken back. */
    const struct trace_control *control = &decoder->layout->index->file.header.control;
    bool may_be_torn = decoder->entry->copy == CHUNK_LIVE && control->min_ticks &&
                       control->flags & TRACE_CONTROL_SNAPSHOT;
    if (decoder->entry->copy != CHUNK_CUT_OFF && !may_be_torn)
        index_note_damaged_block(decoder->layout->index, decoder->entry->offset,
                                 "a record makes no sense");
    lose_track(decoder);
    decoder->run.at = decoder->run.end;
    return DECODER_RUNNING;
}

static enum decoder_state read_escape(struct decoder *decoder)
{
    struct record_run *run = &decoder->run;
    struct cursor cursor = {run->at + 1, run->end, false};
    enum trace_escape type = cursor_byte(&cursor);
    struct record record = {.next = cursor.at, .ticks = run->ticks};
    if (!record_add_ticks(run, &record))
        return reject_record(decoder);
    cursor.at = record.next;
    struct cursor payload = cursor_take(&cursor, cursor_varint(&cursor));
    if (cursor.failed)
        return reject_record(decoder);
    uint64_t delta_ticks = record.ticks - run->ticks;
    run->at = cursor.at;
    run->ticks = record.ticks;

    enum decoder_state state = DECODER_RUNNING;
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
        state = read_switch(decoder, &payload);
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
    return payload.failed ? reject_record(decoder) : state;
}

/* An enter, leave or tail call that the machine's own loop did not take. */
static enum decoder_state read_call(struct decoder *decoder)
{
    struct record_run *run = &decoder->run;
    bool is_tail_call = *run->at == TRACE_TAIL_CALL;
    const uint8_t *at = run->at + is_tail_call;
    bool is_enter = record_is_enter(at);
    struct record record = {0};
    if (!record_decode_time(run, at, run->ticks, &record) ||
        (is_enter && !record_decode_site(run, &record)))
        return reject_record(decoder);
    uint64_t call_id = record_call_id(run, run->at);
    run->at = record.next;
    run->ticks = record.ticks;
    if (!decoder->lane->is_known) {
        decoder->skipped_calls += is_enter;
    } else if (is_enter) {
        struct event *event = emit(decoder, is_tail_call ? EVENT_TAIL_ENTER : EVENT_ENTER);
        event->site = record.site;
        event->call_id = call_id;
    } else {
        emit(decoder, EVENT_LEAVE)->ended = is_tail_call ? ENDED_TAILCALL : ENDED_RETURN;
    }
    return DECODER_RUNNING;
}

static bool is_ring(const struct decoder *decoder)
{
    return decoder->layout->index->file.header.ring_bytes > 0;
}

static void note_missing_chunks(const struct decoder *decoder, uint64_t count)
{
    if (!is_ring(decoder))
        note(decoder, ANOMALY_DAMAGED, count,
             "chunks of a thread are missing, with the calls in them");
    else if (decoder->next_sequence > 0 || !decoder->layout->index->file.header.control.lap_ticks)
        note(decoder, ANOMALY_PARTIAL, count,
             "the ring also lacks some later calls, as when new threads take their room");
}

static void close_chunk(struct decoder *decoder)
{
    const struct trace_chunk *head = &decoder->chunk.head;
    if (decoder->skipped_calls > 0 && !is_ring(decoder))
        note(decoder, ANOMALY_DAMAGED, (uint64_t)decoder->skipped_calls,
             "calls after damage were skipped, as the stack that they were made on is unknown");
    if (head->lost_calls > 0) {
        g_autofree char *detail = layout_describe_loss("calls", head->lost_errno);
        note(decoder, ANOMALY_LOST, head->lost_calls, detail);
    }
    bool lost_notes = head->lost_errno && decoder->layout->index->file.header.lost_notes > 0;
    if (head->lost_calls > 0 || lost_notes || decoder->entry->copy == CHUNK_CUT_OFF)
        lose_track(decoder);
    decoder->layout->source->done_bytes += decoder->chunk.size_bytes;
    decoder->skipped_calls = 0;
    decoder->entry = NULL;
}

/* Loads the best copy of the next chunk that has a sound one. */
static const struct chunk_entry *load_next_chunk(struct decoder *decoder)
{
    const struct trace_index *index = decoder->layout->index;
    while (decoder->next_chunk < decoder->stream->end_chunk) {
        const struct chunk_entry *entry = index_chunk(index, decoder->next_chunk++);
        if (entry->sequence < decoder->next_sequence)
            continue;
        if (index_load_chunk(index, entry, &decoder->chunk))
            return entry;
        /* A write that was cut short leaves the chunk in its live buffer. */
        if (decoder->next_chunk == decoder->stream->end_chunk ||
            entry[1].sequence != entry->sequence)
            index_note_damaged_block(decoder->layout->index, entry->offset,
                                     "a chunk fails its checksum");
    }
    return NULL;
}

static bool is_wanted(struct decoder *decoder)
{
    const struct source_scope *scope = decoder->scope;
    const struct trace_index *index = decoder->layout->index;
    if (!scope || !scope->wanted || decoder->next_chunk == decoder->stream->end_chunk)
        return true;
    const struct chunk_entry *entry = index_chunk(index, decoder->next_chunk);
    uint64_t ticks = MAX(decoder->run.ticks, index_ticks(index, entry->start_ticks));
    if (scope->wanted(scope->data, decoder->stream->thread, tick_scale_ns(&index->scale, ticks)))
        return true;
    decoder->run.ticks = ticks;
    decoder->was_cut_short = true;
    return false;
}

static enum decoder_state open_chunk(struct decoder *decoder)
{
    if (!is_wanted(decoder))
        return DECODER_DONE;
    const struct chunk_entry *entry = load_next_chunk(decoder);
    const struct chunk *chunk = &decoder->chunk;
    uint64_t reached =
        entry ? entry->sequence
              : index_chunk(decoder->layout->index, decoder->stream->end_chunk - 1)->sequence +
                    (uint64_t)1;
    bool follows_on = reached <= decoder->next_sequence;
    if (!follows_on) {
        note_missing_chunks(decoder, reached - decoder->next_sequence);
        lose_track(decoder);
    }
    if (!entry)
        return DECODER_DONE;

    struct record_run *run = &decoder->run;
    decoder->entry = entry;
    decoder->next_sequence = (uint64_t)entry->sequence + 1;
    g_array_set_size(decoder->sites, 0);
    run->slots = 0;
    run->at = chunk->records;
    run->end = chunk->records + chunk->size_bytes;
    run->id_bias = trace_call_id(chunk->head.number & UINT32_MAX, 0) - (uintptr_t)run->at;
    run->ticks = MAX(MIN(run->ticks, run->scale.max_ticks),
                     index_ticks(decoder->layout->index, chunk->head.start_ticks));
    if (follows_on && decoder->lane)
        return DECODER_RUNNING;
    return want_lane(decoder, chunk->head.stack, chunk->head.turn, entry->sequence > 0);
}

enum decoder_state decoder_step(struct decoder *decoder)
{
    struct record_run *run = &decoder->run;
    if (!decoder->entry) {
        enum decoder_state state = decoder->last_switches ? DECODER_DONE : open_chunk(decoder);
        return state == DECODER_DONE && notes_read_last_switch(decoder) ? DECODER_RUNNING : state;
    }
    if (run->at >= run->end) {
        close_chunk(decoder);
        return DECODER_RUNNING;
    }
    if (*run->at < TRACE_TAIL_CALL && decoder->lane->is_known && !decoder->offered_run) {
        decoder->offered_run = true;
        emit(decoder, EVENT_RECORDS)->run = run;
        return DECODER_RUNNING;
    }
    decoder->offered_run = false;
    return *run->at == TRACE_ESCAPE ? read_escape(decoder) : read_call(decoder);
}

void decoder_take_lane(struct decoder *decoder, struct lane *lane)
{
    decoder->lane = lane;
    /* Two cores' clocks may differ a little, and time never goes back on a stack. */
    decoder->run.ticks = MAX(decoder->run.ticks, MIN(lane->ticks, decoder->run.scale.max_ticks));
    if (decoder->joins_midway || lane->next_turn != decoder->turn) {
        lane->is_known = false;
        lane->lacks_notes = true;
    }
    lane->next_turn = decoder->turn + 1;
    if (lane->thread->start_ns == UNKNOWN)
        lane->thread->start_ns = now_ns(decoder);
    if (lane->is_known)
        emit(decoder, EVENT_TIME);
    notes_emit_state(decoder, TRACE_STATE_RUNNING);
}

/* Starts at the last chunk that states its whole stack before `from_ns`. */
static void seek(struct decoder *decoder, int64_t from_ns)
{
    const struct trace_index *index = decoder->layout->index;
    for (size_t i = decoder->next_chunk; i < decoder->stream->end_chunk; i++) {
        const struct chunk_entry *entry = index_chunk(index, i);
        if (index_ns(index, entry->start_ticks) >= from_ns)
            break;
        if (entry->flags & TRACE_CHUNK_WHOLE_STACK && entry->sequence > decoder->next_sequence) {
            decoder->next_chunk = i;
            decoder->next_sequence = entry->sequence;
        }
    }
}

struct decoder *decoder_new(struct layout *layout, const struct stream *stream,
                            struct event_queue *queue, const struct source_scope *scope)
{
    struct decoder *decoder = g_new(struct decoder, 1);
    *decoder = (struct decoder){
        .layout = layout,
        .stream = stream,
        .queue = queue,
        .scope = scope,
        .next_chunk = stream->first_chunk,
        .run.scale = layout->index->scale,
        .sites = g_array_new(false, false, sizeof(uint32_t)),
    };
    if (scope)
        seek(decoder, scope->from_ns);
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    g_array_unref(decoder->sites);
    g_bytes_unref(decoder->last_switches);
    g_free(decoder->chunk.records);
    g_free(decoder);
}
