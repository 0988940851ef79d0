/* Tells damage in a ring from the remains of the blocks that it let go. */
#ifndef FORMATS_BINARY_RING_H
#define FORMATS_BINARY_RING_H

#include "formats/binary/blocks.h"

/* Whether sound blocks were written, and not overwritten, in some of a stretch that has none. */
bool ring_should_hold(const struct block_file *file, uint64_t offset, uint64_t end_offset);

/* Whether a sound chunk is only there because the later laps missed it. */
bool ring_has_let_go(const struct trace_header *header, const struct block *chunk);

/* Whether, in the last two laps, a write failed or landed on newer blocks. */
bool ring_is_torn(const struct trace_control *control);

/* Whether, in the last two laps, the floor rose over blocks. */
bool ring_was_displaced(const struct trace_control *control);

/* How many unreadable stretches the writes that a death cut off can explain. */
uint32_t ring_explained_holes(const struct trace_control *control);

#endif
