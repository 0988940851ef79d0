/* Measures what the hooks cost, for reports to subtract. */
#ifndef LIBTRACE_COST_H
#define LIBTRACE_COST_H

#include "formats/binary/format.h"

#include <stdbool.h>

/* Fills the chunk's cost fields, unless another thread is measuring. Signals must be blocked. */
void cost_measure(struct trace_chunk *chunk);

/* Whether that was done in this process, or in its parent before the fork. */
bool cost_is_measured(void);

#endif
