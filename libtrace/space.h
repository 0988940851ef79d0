/* Finds each block its place in the file, within the limits on its size or in its ring.
 * Safe in a signal handler, and from any number of processes. */
#ifndef LIBTRACE_SPACE_H
#define LIBTRACE_SPACE_H

#include "formats/binary/format.h"

#include <stdbool.h>

struct space {
    int64_t offset; /* or minus an error number or an enum trace_loss */
    uint64_t bytes;
    uint32_t *ring_writes; /* what counts this write, if it is in the ring */
    uint64_t ring_place;
};

struct space space_reserve(struct trace_header *header, int descriptor, enum trace_block_kind kind,
                           uint64_t bytes);

/* After the write, of which `written_bytes` reached the file. */
void space_finish(struct trace_header *header, int descriptor, struct space space,
                  uint64_t written_bytes);

#endif
