/* What a narrowing must remember of one thread's notes: its state and its open probes, which may
 * have begun before the window, or in a part that does not pass. */
#ifndef ANALYZER_REBUILD_NARROW_NOTES_H
#define ANALYZER_REBUILD_NARROW_NOTES_H

#include "analyzer/rebuild/sink.h"

/* Starts as all zero. */
struct narrow_notes {
    enum trace_state state;
    bool lacks_begins; /* of an unknown number of probes */
    GArray *probes;
    GArray *readings; /* struct note: held until it is known whether their probe passes */
};

/* `is_under` tells whether the top frame passes --under. `inner` is NULL outside the window. */
void narrow_notes_take(struct narrow_notes *notes, struct catalog *catalog, struct note note,
                       bool is_under, struct sink *inner, struct stack *passed, int64_t at_ns);
/* Tells the inner sink what holds as the window opens. */
void narrow_notes_restate(const struct narrow_notes *notes, struct sink *inner,
                          struct stack *passed, int64_t at_ns);
void narrow_notes_clear(struct narrow_notes *notes);

#endif
