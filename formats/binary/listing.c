/* What must stay lies end to end after the header, and a ring's other blocks above that. */
#include "formats/binary/listing.h"

#include "formats/binary/live.h"
#include "formats/binary/ring.h"
#include "formats/census.h"

static bool is_snapshot(const struct block_file *file)
{
    return file->header_is_sound && file->header.control.flags & TRACE_CONTROL_SNAPSHOT;
}

static void add_chunk(struct trace_index *index, struct timing *timing, const struct block *block,
                      const struct trace_chunk *head, enum chunk_copy copy, struct live_copy *live)
{
    if (is_snapshot(&index->file) && head->number > index->file.header.last_chunk)
        return;
    struct chunk_entry entry = {
        .offset = block->offset,
        .start_ticks = head->start_ticks,
        .image = head->image,
        .stream = head->stream,
        .sequence = head->sequence,
        .flags = (uint16_t)head->flags,
        .copy = copy,
        .live = live,
    };
    g_array_append_val(index->chunks, entry);
    if (head->sequence == 0 && ++index->first_chunks == CENSUS_MANY_THREADS)
        census_finish(index->source, &index->refusal);
    if (copy == CHUNK_WHOLE)
        index->oldest_ring_ticks = MIN(index->oldest_ring_ticks, head->pair.ticks);
    timing_add_pair(timing, head->pair, copy != CHUNK_LIVE);
    timing_add_cost(timing, head);
}

void listing_copy_live_buffers(struct trace_index *index, struct timing *timing)
{
    struct block block;
    for (uint64_t offset = TRACE_HEADER_BYTES; block_find(&index->file, offset, &block);
         offset = block_end_offset(&block)) {
        struct live_copy *copy =
            block.prefix.kind == TRACE_BLOCK_LIVE ? live_copy(&index->file, &block) : NULL;
        if (copy) {
            g_ptr_array_add(index->live_copies, copy);
            add_chunk(index, timing, &block, &copy->head, CHUNK_LIVE, copy);
        }
    }
}

static void add_live_block(struct trace_index *index, struct timing *timing,
                           const struct block *block)
{
    struct trace_live live = {0};
    if (index->file.is_growing)
        return;
    if (live_read(&index->file, block, &live))
        add_chunk(index, timing, block, &live.chunk, CHUNK_LIVE, NULL);
    else if (live.chunk.number != 0 && !is_snapshot(&index->file))
        index_note_damaged_block(index, block->offset, "a thread's last records cannot be read");
}

static enum chunk_copy copy_in(const struct block_file *file, const struct block *block)
{
    if (block->packing & TRACE_PACKING_WAS_LIVE)
        return CHUNK_LIVE;
    bool is_cut_off = block->packing & TRACE_PACKING_WAS_CUT_OFF || block_is_cut_off(file, block);
    return is_cut_off ? CHUNK_CUT_OFF : CHUNK_WHOLE;
}

static void add_original_damage(struct trace_index *index, const struct block *block)
{
    g_autoptr(GBytes) what = block_read_body(&index->file, block);
    index_note_damaged_block(index, block->offset,
                             what ? g_intern_string(g_bytes_get_data(what, NULL))
                                  : "it was damaged before it was packed");
}

static void add_block(struct trace_index *index, struct timing *timing, const struct block *block)
{
    switch (block->prefix.kind) {
    case TRACE_BLOCK_CHUNK:
        add_chunk(index, timing, block, &block->head.chunk, copy_in(&index->file, block), NULL);
        return;
    case TRACE_BLOCK_DAMAGE:
        add_original_damage(index, block);
        return;
    case TRACE_BLOCK_LIVE:
        add_live_block(index, timing, block);
        return;
    case TRACE_BLOCK_IMAGE:
        timing_add_pair(timing, block->head.image.start, true);
        break;
    case TRACE_BLOCK_END:
        timing_add_pair(timing, block->head.end.at, true);
        break;
    default:
        break;
    }
    g_array_append_val(index->descriptions, block->offset);
}

/* A writer that died, failed or is still busy leaves a stretch that is no damage. */
static void note_unreadable(struct trace_index *index, uint32_t *open_writes, uint64_t offset,
                            uint64_t end_offset, const char *what)
{
    if (*open_writes > 0)
        --*open_writes;
    else
        index_note_damage(index, offset, end_offset - offset, what);
}

static bool is_whole(const struct block_file *file, const struct block *block)
{
    g_autoptr(GBytes) body = block_read_body(file, block);
    return body;
}

static void note_ring_hole(struct trace_index *index, uint32_t *explained, uint64_t offset,
                           uint64_t end_offset)
{
    if (ring_should_hold(&index->file, offset, end_offset))
        note_unreadable(index, explained, offset, end_offset,
                        "blocks that the ring had not let go cannot be read");
}

/* Between its blocks lie the remains of overwritten ones, and some that every lap has missed. */
static void list_ring(struct trace_index *index, struct timing *timing, uint64_t offset)
{
    const struct block_file *file = &index->file;
    uint32_t explained = ring_explained_holes(&file->header.control);
    uint64_t hole_offset = offset;
    /* Below the lowest floor the file is a hole, which in a large ring takes long to read. */
    offset = MAX(offset, trace_ring_step_bytes(&file->header));
    for (struct block block; !index->refusal && block_find(file, offset, &block);) {
        offset = block.offset + TRACE_BLOCK_ALIGNMENT;
        if (!is_whole(file, &block))
            continue;
        note_ring_hole(index, &explained, hole_offset, block.offset);
        hole_offset = offset = block_end_offset(&block);
        if (block.prefix.kind != TRACE_BLOCK_CHUNK || !ring_has_let_go(&file->header, &block))
            add_block(index, timing, &block);
    }
    note_ring_hole(index, &explained, hole_offset, file->header.ring_bytes);
}

/* A write to a ring's lower part that never happened leaves in view the chunks that lay there. */
static bool find_lasting_block(const struct block_file *file, uint64_t offset, struct block *block)
{
    for (; block_find(file, offset, block); offset = block->offset + TRACE_BLOCK_ALIGNMENT)
        if (!file->header_is_sound || !file->header.ring_bytes || block->packing ||
            block->prefix.kind != TRACE_BLOCK_CHUNK)
            return true;
    return false;
}

/* Returns whether the trace is a packed one, in which all blocks lie so. */
static bool list_blocks(struct trace_index *index, struct timing *timing)
{
    const struct block_file *file = &index->file;
    uint32_t open_writes = file->header.open_writes;
    bool is_packed = false, ends_within_block = false;
    uint64_t offset = TRACE_HEADER_BYTES;
    for (struct block block; !index->refusal && find_lasting_block(file, offset, &block);
         offset = block_end_offset(&block)) {
        is_packed |= block.packing != 0;
        ends_within_block = block_is_cut_off(file, &block);
        if (block.offset != offset)
            note_unreadable(index, &open_writes, offset, block.offset, "no block can be read");
        /* A chunk that was being written as a snapshot was taken is not part of it. */
        if (!is_snapshot(file) || file->header.open_writes == 0 ||
            block.prefix.kind != TRACE_BLOCK_CHUNK || is_whole(file, &block))
            add_block(index, timing, &block);
    }
    uint64_t end_offset = MAX(offset, file->header.end_offset);
    if (ends_within_block || file->size_bytes + TRACE_BLOCK_ALIGNMENT <= end_offset)
        note_unreadable(index, &open_writes, file->size_bytes, end_offset, "the file is cut off");
    else if (offset < file->size_bytes)
        note_unreadable(index, &open_writes, offset, file->size_bytes, "no block can be read");
    return is_packed;
}

static bool is_never_in_ring(const struct block *block)
{
    return block->packing || block->prefix.kind == TRACE_BLOCK_LIVE ||
           block->prefix.kind == TRACE_BLOCK_SYMBOLS;
}

/* The header says it too, but with no checksum, and a wrong one would cost the whole ring. */
static uint64_t find_lasting_end(const struct block_file *file)
{
    uint64_t told = file->header.end_offset, offset = TRACE_HEADER_BYTES;
    if (file->header.open_writes > 0 ||
        (is_snapshot(file) && !(file->header.control.flags & TRACE_CONTROL_COPIED_PLACE)))
        return told;
    struct block_file lower = *file;
    lower.size_bytes = MIN(file->size_bytes, told);
    struct block block;
    while (find_lasting_block(&lower, offset, &block))
        offset = block_end_offset(&block);
    while (block_read(file, offset, &block) &&
           (is_never_in_ring(&block) || (offset != told && block.prefix.kind != TRACE_BLOCK_CHUNK)))
        offset = block_end_offset(&block);
    return offset;
}

void listing_add_blocks(struct trace_index *index, struct timing *timing)
{
    struct block_file *file = &index->file;
    struct trace_header *header = &file->header;
    index->oldest_ring_ticks = header->control.lap_ticks;
    if (!header->ring_bytes || !file->header_is_sound) {
        list_blocks(index, timing);
        return;
    }
    uint64_t size_bytes = file->size_bytes, ring_offset = find_lasting_end(file);
    if (ring_offset > header->end_offset) {
        index_note_damage(index, offsetof(struct trace_header, end_offset),
                          sizeof header->end_offset, "the header's end offset is wrong");
        header->end_offset = ring_offset;
    }
    file->size_bytes = MIN(size_bytes, header->end_offset);
    bool is_packed = list_blocks(index, timing);
    file->size_bytes = size_bytes;
    if (is_packed)
        return;
    header->end_offset = ring_offset;
    list_ring(index, timing, ring_offset);
}
