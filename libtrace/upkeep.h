/* Upkeep is whatever makes system calls or touches shared state. It runs with signals blocked,
 * and a gap record covers it, so that no call is charged with it. Safe in a signal handler. */
#ifndef LIBTRACE_UPKEEP_H
#define LIBTRACE_UPKEEP_H

#include "libtrace/recorder.h"

struct upkeep {
    uint64_t signal_mask;
};

/* Returns the thread's recorder, not busy and with room, having started the image and the
 * thread or taken over if need be. NULL if the process is not recording; nothing is then to end. */
struct recorder *upkeep_begin(struct upkeep *upkeep);
void upkeep_end(struct upkeep *upkeep, enum trace_gap cause);

/* Tells the trace of the site's modules, in an upkeep of its own. */
void upkeep_describe_site(struct site site);

/* Only what upkeep_begin finds to do. */
void upkeep_run(void);

#endif
