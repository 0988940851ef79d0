/* Says in plain words what a run's settings kept out of its trace. */
#ifndef FORMATS_BINARY_OMISSIONS_H
#define FORMATS_BINARY_OMISSIONS_H

#include "formats/binary/index.h"

void omissions_note(const struct trace_index *index, struct catalog *catalog);

#endif
