/* Gives orders to a run through its header, from inside or outside. Takes no lock, and is safe in
 * a signal handler. */
#ifndef LIBTRACE_CONTROL_H
#define LIBTRACE_CONTROL_H

#include "formats/binary/format.h"

#include <stdbool.h>

enum {
    /* A gate moves by this much, since a recorder keeps its mode in the bits below. */
    CONTROL_GATE_STEP = 32,
    /* Flags of the header that only writers look at. */
    CONTROL_TOLD_OF_OMISSION = 1 << 29,
    CONTROL_TOLD_OF_DELETION = 1 << 30,
};

/* Each run has its own, so that the hooks notice at once if another trace is copied over theirs.
 * Programs that were linked with an earlier runtime need the low bits to be just these. */
static inline uint32_t control_first_gate(uint64_t run_id)
{
    return (uint32_t)(run_id >> 32) * CONTROL_GATE_STEP + CONTROL_GATE_STEP / 2;
}

/* Sends every thread of the run through the slow path once. */
static inline void control_change_gate(struct trace_header *header)
{
    __atomic_add_fetch(&header->control.gate.changes, CONTROL_GATE_STEP, __ATOMIC_SEQ_CST);
}

/* False if it was set already. */
static inline bool control_set_flag(struct trace_header *header, uint32_t flag)
{
    return !(__atomic_fetch_or(&header->control.flags, flag, __ATOMIC_RELAXED) & flag);
}

/* What holds for one who has these orders besides the header's. The later of two prevails. */
struct trace_orders control_orders(const struct trace_header *header,
                                   const struct trace_orders *own);

/* `own` is a process's orders, or the header's for the whole run. */
void control_pause(struct trace_header *header, struct trace_orders *own, bool paused);
void control_note_threads(struct trace_header *header, struct trace_orders *own);

/* The list must be shorter than TRACE_THREAD_LIST_BYTES. One writer at a time. */
void control_set_threads(struct trace_header *header, const char *list);

#endif
