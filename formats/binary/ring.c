/* A ring's blocks lie end to end in two stretches: this lap's, from the floor to where the next
 * block goes, and the previous lap's, from there to where that lap ended. */
#include "formats/binary/ring.h"

#include <glib.h>

uint64_t ring_floor(const struct trace_header *header)
{
    if (header->ring_bytes < TRACE_RING_STEPS)
        return 0;
    return trace_ring_step(header, header->end_offset) * trace_ring_step_bytes(header);
}

bool ring_should_hold(const struct trace_header *header, uint64_t offset, uint64_t end_offset)
{
    const struct trace_control *control = &header->control;
    uint64_t floor = ring_floor(header);
    uint64_t next = trace_ring_offset(control->ring_place);
    /* Either may begin with the rest of a block whose start was overwritten. */
    uint64_t this_lap = MAX(floor, header->end_offset + control->largest_ring_block_bytes);
    uint64_t previous_lap = MAX(floor, next) + control->largest_ring_block_bytes;
    return MAX(offset, this_lap) < MIN(end_offset, next) ||
           MAX(offset, previous_lap) < MIN(end_offset, control->lap_end_offset);
}

bool ring_is_torn(const struct trace_control *control)
{
    return control->torn_place && trace_ring_laps(control->torn_place, control->ring_place) <= 1;
}

bool ring_was_displaced(const struct trace_control *control)
{
    uint64_t place = (uint64_t)(control->displaced_lap - 1) << TRACE_RING_OFFSET_BITS;
    return control->displaced_lap && trace_ring_laps(place, control->ring_place) <= 1;
}

/* A place that was never filled may show older blocks, with a hole on either side of them. */
uint32_t ring_explained_holes(const struct trace_control *control)
{
    uint32_t count = 0;
    for (size_t step = 0; step < TRACE_RING_STEPS; step++)
        count += (uint32_t)MAX((int32_t)control->ring_writes[step], 0);
    return 2 * count;
}
