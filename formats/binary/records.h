/* Decodes enters and leaves, inline, so that the stack machine's loop can hold it. */
#ifndef FORMATS_BINARY_RECORDS_H
#define FORMATS_BINARY_RECORDS_H

#include "formats/binary/format.h"
#include "formats/cursor.h"
#include "formats/rarely.h"

/* So many TRACE_ESCAPE bytes follow a run's records. They stop the decoder,
 * which therefore needs no check of the end on its short paths. */
enum {
    RECORD_GUARD_BYTES = 2
};

/* Ticks from the start of the trace to nanoseconds. */
struct tick_scale {
    uint64_t fraction; /* a tick is fraction / 2^(64 - shift) nanoseconds */
    unsigned shift;
    uint64_t max_ticks; /* later is damage; a whole chunk of short records still fits after it */
};

static inline int64_t tick_scale_ns(const struct tick_scale *scale, uint64_t ticks)
{
    return (int64_t)(((unsigned __int128)(ticks << scale->shift) * scale->fraction) >> 64);
}

/* The rest of one chunk. */
struct record_run {
    const uint8_t *at;
    const uint8_t *end;
    uint64_t ticks; /* of the record before `at` */
    struct tick_scale scale;
    uint64_t id_bias;      /* added to a record's address, gives its call id */
    const uint32_t *sites; /* by slot */
    uint32_t slots;
};

/* How a run's calls appear among those of other traces. */
struct record_move {
    int64_t shift_ns;
    uint64_t id_stride, id_offset;
    const uint32_t *sites; /* by the run's own */
};

static inline uint64_t record_move_id(const struct record_move *move, uint64_t id)
{
    return id * move->id_stride + move->id_offset;
}

struct record {
    const uint8_t *next;
    uint64_t ticks;
    uint32_t site; /* of an enter */
};

static inline uint64_t record_call_id(const struct record_run *run, const uint8_t *at)
{
    return run->id_bias + (uintptr_t)at;
}

static inline bool record_is_enter(const uint8_t *at)
{
    return *at & TRACE_ENTER_BIT;
}

/* Adds a varint of ticks. False if it is cut off or out of range. */
static inline bool record_add_ticks(const struct record_run *run, struct record *record)
{
    struct cursor cursor = {record->next, run->end, false};
    uint64_t delta = cursor_varint(&cursor);
    record->next = cursor.at;
    record->ticks += delta;
    return !cursor.failed && delta <= run->scale.max_ticks && record->ticks <= run->scale.max_ticks;
}

/* Decodes the time of the record at `at`, which came after `ticks`. False if it
 * is no enter or leave. */
static inline bool record_decode_time(const struct record_run *run, const uint8_t *at,
                                      uint64_t ticks, struct record *record)
{
    unsigned first = *at;
    record->next = at + 1;
    record->ticks = ticks;
    if (!RARELY(first >= TRACE_LONG_LEAVE)) {
        record->ticks += first >> 1;
        return true;
    }
    return first < TRACE_TAIL_CALL && record_add_ticks(run, record);
}

/* Goes on to decode an enter's slot. False if it is cut off or not defined. */
static inline bool record_decode_site(const struct record_run *run, struct record *record)
{
    uint32_t slot = *record->next++;
    if (RARELY(slot >= TRACE_SHORT_SLOTS)) {
        slot = TRACE_SHORT_SLOTS + ((slot - TRACE_SHORT_SLOTS) << 8 | *record->next++);
        if (record->next > run->end)
            return false;
    }
    if (RARELY(slot >= run->slots))
        return false;
    record->site = run->sites[slot];
    return true;
}

#endif
