/* Writes notes, and holds the functions of trace.h that make them. A label is written out once
 * in a chunk; later notes give the offset of those bytes. */
#include "libtrace/notes.h"

#include "libtrace/chunk.h"
#include "libtrace/counters.h"
#include "libtrace/events.h"

#include <errno.h>

enum {
    MOST_LABEL_BYTES = 1000,
    FILLER_VALUES = 64,
};

static const char ellipsis[] = "...";

ALWAYS_INLINE uint32_t *hint_for(struct recorder *recorder, const char *label)
{
    return &recorder->label_offsets[((uintptr_t)label * 0x9e3779b97f4a7c15 >> 40) % LABEL_HINTS];
}

/* A hint may be another label's or another chunk's, and the program may have rewritten the text.
 * Whatever committed bytes equal the label will do. */
ALWAYS_INLINE bool stands_at(const struct draft *draft, const char *label, uint32_t offset)
{
    const char *end = (const char *)draft->at;
    const char *at = (const char *)recorder_records(draft->recorder) + offset;
    for (; offset && at < end && *at == *label; at++, label++)
        if (!*at)
            return true;
    return false;
}

ALWAYS_INLINE uint8_t *put_start(struct draft *draft, uint64_t ticks)
{
    draft->at[0] = TRACE_ESCAPE;
    draft->at[1] = TRACE_ESCAPE_NOTE;
    return trace_put_varint(draft->at + 2, recorder_advance(draft->recorder, ticks));
}

ALWAYS_INLINE uint8_t *put_fields(uint8_t *at, enum trace_note kind, uint32_t offset, int64_t value)
{
    *at++ = (uint8_t)kind;
    at = trace_put_varint(at, offset);
    return trace_note_has_value(kind) ? trace_put_varint(at, trace_zigzag(value)) : at;
}

/* Returns false, having only filled the chunk further, if the label does not fit into it. */
static bool put_with_label(struct draft *draft, enum trace_note kind, const char *label,
                           int64_t value, uint64_t ticks)
{
    uint32_t length = 0;
    while (length <= MOST_LABEL_BYTES && label[length])
        length++;
    if (draft_offset(draft) + length > draft->recorder->limit_bytes) {
        static const uint64_t filler[FILLER_VALUES];
        draft_escape(draft, TRACE_ESCAPE_TIME, 0, filler, FILLER_VALUES);
        return false;
    }
    bool is_cut = length > MOST_LABEL_BYTES;
    length -= is_cut;
    uint8_t fields[2 + TRACE_VARINT_MAX_BYTES];
    size_t field_bytes = (size_t)(put_fields(fields, kind, 0, value) - fields);
    uint8_t *at = trace_put_varint(put_start(draft, ticks), field_bytes + length + 1);
    at = put_fields(at, kind, 0, value);
    *hint_for(draft->recorder, label) = (uint32_t)(at - recorder_records(draft->recorder));
    arch_copy(at, label, length);
    at[length] = '\0';
    if (is_cut)
        arch_copy(at + length + 1 - sizeof ellipsis, ellipsis, sizeof ellipsis);
    draft->at = at + length + 1;
    return true;
}

ALWAYS_INLINE void put_with_offset(struct draft *draft, enum trace_note kind, uint32_t offset,
                                   int64_t value, uint64_t ticks)
{
    uint8_t *size = put_start(draft, ticks);
    draft->at = put_fields(size + 1, kind, offset, value);
    *size = (uint8_t)(draft->at - size - 1);
}

static void miss(const struct recorder *recorder, enum trace_note kind)
{
    struct call_stack *stack = recorder->stack;
    if (kind == TRACE_NOTE_PROBE_BEGIN)
        stack->missed_begins++;
    else if (kind == TRACE_NOTE_PROBE_END && stack->missed_begins)
        stack->missed_begins--;
    else if (kind == TRACE_NOTE_PROBE_END)
        stack->missed_ends++;
    if (!recorder->quiet && kind != TRACE_NOTE_READING)
        __atomic_add_fetch(&process.output.header->lost_notes, 1, __ATOMIC_RELAXED);
}

static void record_slowly(enum trace_note kind, const char *label, int64_t value)
{
    struct draft draft;
    while (process_start() == PROCESS_RECORDING && events_open(&draft)) {
        uint32_t offset = *hint_for(draft.recorder, label);
        bool is_put = true;
        if (draft.losing) {
            /* A recorder that a signal handler took over seems to be losing too. */
            if (!draft_close(&draft))
                continue;
            miss(draft.recorder, kind);
            return;
        }
        if (stands_at(&draft, label, offset))
            put_with_offset(&draft, kind, offset, value, draft_ticks(&draft));
        else
            is_put = put_with_label(&draft, kind, label, value, draft_ticks(&draft));
        if (draft_close(&draft) && is_put)
            return;
    }
}

ALWAYS_INLINE bool record_fast(enum trace_note kind, const char *label, int64_t value)
{
    struct fast fast = {NULL, (uintptr_t)__builtin_dwarf_cfa()};
    uint64_t mode;
    if (fast_start(&fast, &mode, false, 0, false) != FAST_HELD)
        return false;
    if (UNLIKELY(mode >= MODE_SLOW))
        return fast_give_up(fast);
    struct recorder *recorder = fast.recorder;
    struct draft draft;
    draft_begin(&draft, recorder);
    uint32_t offset = *hint_for(recorder, label);
    if (UNLIKELY(draft.losing) || UNLIKELY(!recorder_has_room(recorder, draft.began)) ||
        UNLIKELY(!stands_at(&draft, label, offset)))
        return fast_give_up(fast);
    uint64_t now;
    if (UNLIKELY(!fast_read_clock(mode, recorder, &now)))
        return fast_give_up(fast);
    put_with_offset(&draft, kind, offset, value, now);
    recorder_commit(recorder, position_make(draft_offset(&draft), draft.depth));
    return recorder_release(recorder, fast.hook, draft.began);
}

ALWAYS_INLINE void record(enum trace_note kind, const char *label, int64_t value)
{
    label = label ? label : "";
    if (UNLIKELY(!record_fast(kind, label, value)))
        record_slowly(kind, label, value);
}

void notes_record(enum trace_note kind, const char *label, int64_t value)
{
    record(kind, label, value);
}

void notes_put_missed(struct recorder *recorder)
{
    struct call_stack *stack = recorder->stack;
    struct draft draft;
    draft_begin(&draft, recorder);
    if (stack->missed_ends)
        put_with_label(&draft, TRACE_NOTE_MISSED, TRACE_MISSED_LABEL, -(int64_t)stack->missed_ends,
                       0);
    if (stack->missed_begins)
        put_with_label(&draft, TRACE_NOTE_MISSED, TRACE_MISSED_LABEL, stack->missed_begins, 0);
    draft_commit(&draft);
    stack->missed_ends = stack->missed_begins = 0;
}

static const char *why_unmeasured(long error)
{
    switch (-error) {
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
        return "this machine has no such counter, as is usual for a virtual one";
    case EACCES:
    case EPERM:
        return "the system forbids it; lower the sysctl kernel.perf_event_paranoid, or in a "
               "container allow perf_event_open";
    case ENOSYS:
    case EINVAL:
        return "the kernel has no perf events of this kind";
    case ENOMEM:
        return "too little memory may be locked; raise 'ulimit -l'";
    case EBUSY:
        return "the processor has no counter free; ask for fewer";
    case EBADF:
        return "the program closed its descriptor";
    default:
        return line_error_text(error);
    }
}

void notes_put_remark(struct recorder *recorder, const char *const *parts)
{
    char text[256];
    size_t length = 0;
    for (; *parts; parts++)
        for (const char *at = *parts; *at && length + 1 < sizeof text; at++)
            text[length++] = *at;
    text[length] = '\0';
    for (bool is_put = false; !is_put && recorder->state == RECORDER_OPEN && !recorder->quiet;) {
        struct draft draft;
        draft_begin(&draft, recorder);
        is_put = put_with_label(&draft, TRACE_NOTE_UNMEASURED, text, 0, 0);
        draft_commit(&draft);
        chunk_make_room(recorder);
    }
}

void notes_put_unmeasured(struct recorder *recorder, bool *told, const char *what, long error)
{
    const char *const parts[] = {what, " is not measured: ", why_unmeasured(error), NULL};
    process_lock();
    if (!*told)
        line_say(parts);
    *told = true;
    process_unlock();
    notes_put_remark(recorder, parts);
}

/* ---- trace.h. ---- */

EXPORTED void trace_mark(const char *label);
EXPORTED void trace_value(const char *name, int64_t value);
EXPORTED void trace_count(const char *counter, int64_t amount);
EXPORTED void trace_probe_begin(const char *name);
EXPORTED void trace_probe_end(const char *name);

void trace_mark(const char *label)
{
    notes_record(TRACE_NOTE_MARK, label, 0);
}

void trace_value(const char *name, int64_t value)
{
    notes_record(TRACE_NOTE_VALUE, name, value);
}

void trace_count(const char *counter, int64_t amount)
{
    notes_record(TRACE_NOTE_COUNT, counter, amount);
}

ALWAYS_INLINE void record_probe(enum trace_note kind, const char *name)
{
    if (UNLIKELY(!process_is_recording()) && process_start() != PROCESS_RECORDING)
        return;
    if (UNLIKELY(process.settings.counters))
        counters_record_probe(kind, name);
    else
        record(kind, name, 0);
}

void trace_probe_begin(const char *name)
{
    record_probe(TRACE_NOTE_PROBE_BEGIN, name);
}

void trace_probe_end(const char *name)
{
    record_probe(TRACE_NOTE_PROBE_END, name);
}
