/* Turns one stream's chunks into events, and picks up again after damage. */
#include "formats/binary/decoder.h"

#include "formats/binary/escapes.h"
#include "formats/binary/notes.h"

static void note(const struct decoder *decoder, enum anomaly_kind kind, uint64_t count,
                 const char *detail)
{
    catalog_note(decoder->layout->source->catalog, kind, decoder->stream->thread->id,
                 (int64_t)MIN(count, INT64_MAX), decoder_now_ns(decoder), detail);
}

/* What the thread did from here is not known, up to its next whole stack. */
static void lose_track(struct decoder *decoder)
{
    notes_emit_state(decoder, TRACE_STATE_NONE);
    if (decoder->lane && decoder->lane->is_known) {
        decoder_emit(decoder, EVENT_SUSPEND);
        decoder->lane->is_known = false;
    }
    decoder->frames_due = decoder->frames_stated = 0;
}

/* Gives up on the rest of the chunk. */
static void reject_record(struct decoder *decoder)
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
}

/* An enter, leave or tail call that the machine's own loop did not take. False if it
 * makes no sense. */
static bool read_call(struct decoder *decoder)
{
    struct record_run *run = &decoder->run;
    bool is_tail_call = *run->at == TRACE_TAIL_CALL;
    const uint8_t *at = run->at + is_tail_call;
    bool is_enter = record_is_enter(at);
    struct record record = {0};
    if (!record_decode_time(run, at, run->ticks, &record) ||
        (is_enter && !record_decode_site(run, &record)))
        return false;
    uint64_t call_id = record_call_id(run, run->at);
    run->at = record.next;
    run->ticks = record.ticks;
    if (!decoder->lane->is_known) {
        decoder->skipped_calls += is_enter;
    } else if (is_enter) {
        struct event *event = decoder_emit(decoder, is_tail_call ? EVENT_TAIL_ENTER : EVENT_ENTER);
        event->site = record.site;
        event->call_id = call_id;
    } else {
        decoder_emit(decoder, EVENT_LEAVE)->ended = is_tail_call ? ENDED_TAILCALL : ENDED_RETURN;
    }
    return true;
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
    run->slots = 0;
    run->at = chunk->records;
    run->end = chunk->records + chunk->size_bytes;
    run->id_bias = trace_call_id(chunk->head.number & UINT32_MAX, 0) - (uintptr_t)run->at;
    run->ticks = MAX(MIN(run->ticks, run->scale.max_ticks),
                     index_ticks(decoder->layout->index, chunk->head.start_ticks));
    if (follows_on && decoder->lane)
        return DECODER_RUNNING;
    decoder_want_lane(decoder, chunk->head.stack, chunk->head.turn, entry->sequence > 0);
    return DECODER_WANTS_LANE;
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
        decoder_emit(decoder, EVENT_RECORDS)->run = run;
        return DECODER_RUNNING;
    }
    decoder->offered_run = false;
    if (!(*run->at == TRACE_ESCAPE ? escapes_read(decoder) : read_call(decoder)))
        reject_record(decoder);
    return decoder->wants_lane ? DECODER_WANTS_LANE : DECODER_RUNNING;
}

void decoder_take_lane(struct decoder *decoder, struct lane *lane)
{
    decoder->lane = lane;
    decoder->wants_lane = false;
    /* Two cores' clocks may differ a little, and time never goes back on a stack. */
    decoder->run.ticks = MAX(decoder->run.ticks, MIN(lane->ticks, decoder->run.scale.max_ticks));
    if (decoder->joins_midway || lane->next_turn != decoder->turn) {
        lane->is_known = false;
        lane->lacks_notes = true;
    }
    lane->next_turn = decoder->turn + 1;
    if (lane->thread->start_ns == UNKNOWN)
        lane->thread->start_ns = decoder_now_ns(decoder);
    if (lane->is_known)
        decoder_emit(decoder, EVENT_TIME);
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

struct decoder *decoder_new(struct sites *sites, const struct stream *stream,
                            struct event_queue *queue, const struct source_scope *scope)
{
    struct decoder *decoder = g_new(struct decoder, 1);
    *decoder = (struct decoder){
        .layout = sites->layout,
        .sites = sites,
        .stream = stream,
        .queue = queue,
        .scope = scope,
        .next_chunk = stream->first_chunk,
        .run.scale = sites->layout->index->scale,
        .slots = g_array_new(false, false, sizeof(uint32_t)),
    };
    if (scope)
        seek(decoder, scope->from_ns);
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    g_array_unref(decoder->slots);
    g_bytes_unref(decoder->last_switches);
    g_free(decoder->chunk.records);
    g_free(decoder);
}
