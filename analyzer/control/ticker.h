/* The sampled clock: a thread of `record` that keeps the time in the trace's header. */
#ifndef ANALYZER_CONTROL_TICKER_H
#define ANALYZER_CONTROL_TICKER_H

#include "libtrace/output.h"

/* Returns once the hooks will read it. */
void ticker_start(struct output *output);

/* Whoever still records goes back to the precise clock, as also when this process is killed.
 * Does nothing unless the ticker runs. */
void ticker_stop(void);

#endif
