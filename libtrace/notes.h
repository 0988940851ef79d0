/* Notes: the records that carry a label. Safe in a signal handler. */
#ifndef LIBTRACE_NOTES_H
#define LIBTRACE_NOTES_H

#include "libtrace/recorder.h"

/* Starts the runtime if need be. */
void notes_record(enum trace_note kind, const char *label, int64_t value);

/* Tells what became of the probes while nothing was recorded. The chunk must be open and have
 * room, and signals be blocked. */
void notes_put_missed(struct recorder *recorder);

/* Says on stderr, unless *told, and in the trace, that `what` cannot be measured.
 * Signals must be blocked. */
void notes_put_unmeasured(struct recorder *recorder, bool *told, const char *what, long error);

/* Joins texts, up to a NULL, into an `unmeasured` anomaly. Signals must be blocked. */
void notes_put_remark(struct recorder *recorder, const char *const *parts);

#endif
