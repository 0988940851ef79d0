/* Counts a recording's functions, threads and fibers, with no index and no stacks. */
#ifndef FORMATS_BINARY_SKIM_H
#define FORMATS_BINARY_SKIM_H

#include "formats/binary/index.h"
#include "formats/census.h"

/* A source's `count`. Of the index it needs only the file. */
bool skim_count(const struct trace_index *index, struct census *census);

#endif
