/* A ring's blocks lie end to end in two stretches: this lap's, from the floor to where the next
 * block goes, and the previous lap's, from there to where that lap ended. */
#include "formats/binary/ring.h"

#include <string.h>

/* No later block goes below this. */
static uint64_t ring_floor(const struct trace_header *header)
{
    if (header->ring_bytes < TRACE_RING_STEPS)
        return 0;
    return trace_ring_step(header, header->end_offset) * trace_ring_step_bytes(header);
}

/* Of both stretches. */
static uint64_t ring_top(const struct trace_control *control)
{
    return MAX(trace_ring_offset(control->ring_place), control->lap_end_offset);
}

/* Any two of three signs will do, since damage may have hit the third. */
static bool is_prefix(const struct block_file *file, const struct trace_block *prefix,
                      uint64_t room_bytes)
{
    bool is_chunk =
        prefix->kind == TRACE_BLOCK_CHUNK && prefix->head_bytes == sizeof(struct trace_chunk);
    bool fills_room = prefix->head_bytes <= TRACE_HEAD_MAX_BYTES && prefix->kind != 0 &&
                      trace_block_bytes(prefix->head_bytes, prefix->body_bytes) == room_bytes;
    return (prefix->magic == file->magic) + is_chunk + fills_room >= 2;
}

/* A block is overwritten from its start, so one that still has that should be whole. */
static bool holds_prefix(const struct block_file *file, uint64_t offset, uint64_t end_offset)
{
    uint8_t bytes[4096 + sizeof(struct trace_block)];
    uint64_t last_offset = MIN(end_offset, file->size_bytes);
    offset = (offset + TRACE_BLOCK_ALIGNMENT - 1) / TRACE_BLOCK_ALIGNMENT * TRACE_BLOCK_ALIGNMENT;
    for (; offset < last_offset; offset += sizeof bytes - sizeof(struct trace_block)) {
        size_t count = MIN(sizeof bytes, last_offset - offset);
        if (!block_file_read(file, offset, bytes, count))
            return true;
        struct trace_block prefix;
        for (size_t at = 0; at + sizeof prefix <= count; at += TRACE_BLOCK_ALIGNMENT) {
            if (is_prefix(file, memcpy(&prefix, bytes + at, sizeof prefix),
                          end_offset - offset - at))
                return true;
        }
    }
    return false;
}

/* A snapshot has holes wherever the writers went while it was copied. */
static bool may_be_overtaken(const struct trace_control *control, uint64_t offset,
                             uint64_t end_offset)
{
    if (!(control->flags & TRACE_CONTROL_COPIED_PLACE))
        return true;
    uint16_t laps = trace_ring_laps(control->ring_place, control->copied_place);
    bool reaches_start = end_offset >= trace_ring_offset(control->ring_place);
    bool reaches_end = offset <= trace_ring_offset(control->copied_place);
    if (laps == 0)
        return control->copied_place != control->ring_place && reaches_start && reaches_end;
    return laps > 1 || reaches_start || reaches_end;
}

bool ring_should_hold(const struct block_file *file, uint64_t offset, uint64_t end_offset)
{
    const struct trace_header *header = &file->header;
    const struct trace_control *control = &header->control;
    uint64_t floor = ring_floor(header);
    uint64_t next = trace_ring_offset(control->ring_place);
    offset = MAX(offset, floor);
    end_offset = MIN(end_offset, ring_top(control));
    if (offset >= end_offset || ring_is_torn(control))
        return false;
    /* The last block's padding need not be there. */
    struct block first;
    if (file->size_bytes + TRACE_BLOCK_ALIGNMENT <= end_offset ||
        (file->size_bytes < end_offset && block_read(file, offset, &first) &&
         block_is_cut_off(file, &first)))
        return true;
    if (control->flags & TRACE_CONTROL_SNAPSHOT && may_be_overtaken(control, offset, end_offset))
        return false;
    /* Either stretch may begin with the rest of a block whose start was overwritten. */
    uint64_t this_lap = header->end_offset + control->largest_ring_block_bytes;
    uint64_t previous_lap = MAX(floor, next) + control->largest_ring_block_bytes;
    return MAX(offset, this_lap) < MIN(end_offset, next) ||
           MAX(offset, previous_lap) < end_offset || holds_prefix(file, offset, end_offset);
}

bool ring_has_let_go(const struct trace_header *header, const struct block *chunk)
{
    const struct trace_control *control = &header->control;
    if (chunk->offset < ring_floor(header))
        return chunk->head.chunk.pair.ticks < control->lap_ticks;
    /* Where every place was filled, a block's place says more than ticks with no checksum. */
    bool is_seamless = !ring_is_torn(control) && ring_explained_holes(control) == 0;
    return chunk->head.chunk.pair.ticks < control->previous_lap_ticks &&
           !(is_seamless && block_end_offset(chunk) <= ring_top(control));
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
