/* Measures what the hooks cost, for reports to subtract. */
#ifndef LIBTRACE_COST_H
#define LIBTRACE_COST_H

#include "formats/binary/format.h"

/* Fills the chunk's cost fields, unless another thread is measuring. Signals must be blocked. */
void cost_measure(struct trace_chunk *chunk);

#endif
