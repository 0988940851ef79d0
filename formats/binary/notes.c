/* Turns NOTE and STATE escapes, and the switches of a THREAD block, into events. */
#include "formats/binary/notes.h"

#include <string.h>

static inline void emit(struct decoder *decoder, enum trace_note kind, const char *label,
                        int64_t value)
{
    if (decoder->lane && decoder->lane->is_known)
        decoder_emit(decoder, EVENT_NOTE)->note = (struct note){kind, label, value};
}

void notes_read(struct decoder *decoder, struct cursor *payload)
{
    uint64_t kind = cursor_varint(payload);
    if (kind >= TRACE_NOTE_STATE)
        return;
    uint64_t offset = cursor_varint(payload);
    uint64_t zigzag = trace_note_has_value((enum trace_note)kind) ? cursor_varint(payload) : 0;
    struct cursor label = *payload;
    if (offset > 0) {
        label.at = decoder->chunk.records;
        cursor_take(&label, offset);
    }
    payload->failed = label.failed || !memchr(label.at, '\0', cursor_left(&label));
    if (payload->failed)
        return;
    bool is_of_probe =
        kind != TRACE_NOTE_MARK && kind != TRACE_NOTE_VALUE && kind != TRACE_NOTE_UNMEASURED;
    if (is_of_probe && decoder->lane->is_known && decoder->lane->lacks_notes) {
        emit(decoder, TRACE_NOTE_MISSED, TRACE_MISSED_LABEL, 0);
        decoder->lane->lacks_notes = false;
    }
    emit(decoder, (enum trace_note)kind, (const char *)label.at,
         (int64_t)(zigzag >> 1 ^ -(zigzag & 1)));
}

void notes_emit_state(struct decoder *decoder, enum trace_state state)
{
    if (decoder->has_states)
        emit(decoder, TRACE_NOTE_STATE, NULL, state);
}

void notes_end_states(struct decoder *decoder, uint64_t ticks)
{
    uint64_t present = decoder->run.ticks;
    decoder->run.ticks = ticks;
    notes_emit_state(decoder, TRACE_STATE_NONE);
    decoder->run.ticks = present;
}

static enum trace_state known_state(uint64_t state)
{
    return state < TRACE_STATES ? (enum trace_state)state : TRACE_STATE_UNKNOWN;
}

void notes_read_state(struct decoder *decoder, struct cursor *payload)
{
    uint64_t state = cursor_varint(payload);
    decoder->has_states = true;
    if (!payload->failed)
        notes_emit_state(decoder, known_state(state));
}

/* A process that was killed outright, or still runs, has not told them. */
static GBytes *load_last_switches(const struct decoder *decoder)
{
    static const struct trace_switch unknown = {.state = TRACE_STATE_UNKNOWN};
    const struct block_file *file = &decoder->layout->index->file;
    struct block block;
    GBytes *body = NULL;
    if (decoder->stream->last_offset && block_read(file, decoder->stream->last_offset, &block))
        body = block_read_body(file, &block);
    return body ? body : g_bytes_new_static(&unknown, sizeof unknown);
}

bool notes_read_last_switch(struct decoder *decoder)
{
    if (!decoder->has_states || decoder->was_cut_short || decoder->stream->has_ended)
        return false;
    if (!decoder->last_switches)
        decoder->last_switches = load_last_switches(decoder);
    size_t size_bytes = 0;
    const struct trace_switch *switches = g_bytes_get_data(decoder->last_switches, &size_bytes);
    if (decoder->last_switches_read >= size_bytes / sizeof *switches)
        return false;
    struct trace_switch next = switches[decoder->last_switches_read++];
    uint64_t ticks = index_ticks(decoder->layout->index, next.ticks);
    /* The thread went on after the block was written, and recorded this one itself. */
    if (next.ticks != 0 && ticks < decoder->run.ticks)
        return true;
    decoder->run.ticks = MAX(decoder->run.ticks, ticks);
    notes_emit_state(decoder, known_state(next.state));
    return true;
}
