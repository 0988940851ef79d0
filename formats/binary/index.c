/* Lists a trace's blocks in one pass over their heads, and loads its chunks. */
#include "formats/binary/index.h"

#include "formats/binary/ring.h"
#include "formats/binary/timing.h"
#include "formats/unnamed_file.h"
#include "libtrace/snapshot.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

struct live_copy {
    struct trace_chunk head;
    size_t size_bytes;
    uint8_t records[];
};

static void note_damage(struct trace_index *index, uint64_t offset, uint64_t size_bytes,
                        const char *what)
{
    /* Sorted by offset, and mostly noted in that order. */
    size_t low = 0;
    for (size_t high = index->damages->len; low < high;) {
        size_t middle = (low + high) / 2;
        uint64_t there = g_array_index(index->damages, struct damage, middle).offset;
        if (there == offset)
            return;
        if (there < offset)
            low = middle + 1;
        else
            high = middle;
    }
    struct damage damage = {offset, size_bytes, what};
    g_array_insert_val(index->damages, (guint)low, damage);
}

void index_note_damaged_block(struct trace_index *index, uint64_t offset, const char *what)
{
    struct block block;
    bool is_there = block_read(&index->file, offset, &block);
    note_damage(index, offset, is_there ? block_end_offset(&block) - offset : 0, what);
}

/* False if the buffer is idle or makes no sense. Holds used_bytes to what the file has. */
static bool read_live(const struct block_file *file, const struct block *block,
                      struct trace_live *live)
{
    uint64_t body = block_body_offset(block);
    size_t head_bytes = offsetof(struct trace_live, previous_live); /* the rest is the writers' */
    if (!block_file_read(file, body, live, head_bytes) || live->chunk.number == 0 ||
        live->records_offset < head_bytes || live->used_bytes > TRACE_CHUNK_MAX_BYTES ||
        (uint64_t)live->records_offset + live->used_bytes > block->prefix.body_bytes ||
        body + live->records_offset > file->size_bytes)
        return false;
    live->used_bytes = MIN(live->used_bytes, file->size_bytes - body - live->records_offset);
    return true;
}

/* NULL if the buffer is idle or was reused meanwhile: its chunk is then in the file. */
static struct live_copy *copy_live(const struct block_file *file, const struct block *block)
{
    /* One read is not atomic, so the middle one counts only if the others agree with it. */
    struct trace_live before;
    struct trace_live live;
    struct trace_live after;
    if (!read_live(file, block, &before) || !read_live(file, block, &live))
        return NULL;
    g_autofree struct live_copy *copy = g_malloc(sizeof *copy + live.used_bytes);
    copy->head = live.chunk;
    copy->size_bytes = live.used_bytes;
    if (!block_file_read(file, block_body_offset(block) + live.records_offset, copy->records,
                         copy->size_bytes) ||
        !read_live(file, block, &after) || after.chunk.number != before.chunk.number)
        return NULL;
    return g_steal_pointer(&copy);
}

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
    if (copy == CHUNK_WHOLE)
        index->oldest_ring_ticks = MIN(index->oldest_ring_ticks, head->pair.ticks);
    timing_add_pair(timing, head->pair, copy != CHUNK_LIVE);
    timing_add_cost(timing, head);
}

/* Comes before the other blocks are listed, so that every chunk that was written
 * before a copied one is among them. */
static void copy_live_buffers(struct trace_index *index, struct timing *timing)
{
    struct block block;
    for (uint64_t offset = TRACE_HEADER_BYTES; block_find(&index->file, offset, &block);
         offset = block_end_offset(&block)) {
        struct live_copy *copy =
            block.prefix.kind == TRACE_BLOCK_LIVE ? copy_live(&index->file, &block) : NULL;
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
    if (read_live(&index->file, block, &live))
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
        note_damage(index, offset, end_offset - offset, what);
}

static bool is_whole(const struct block_file *file, const struct block *block)
{
    g_autoptr(GBytes) body = block_read_body(file, block);
    return body;
}

/* A snapshot has holes wherever the writers passed the copy. */
static void note_ring_hole(struct trace_index *index, uint32_t *explained, uint64_t offset,
                           uint64_t end_offset)
{
    const struct trace_header *header = &index->file.header;
    if (!is_snapshot(&index->file) && !ring_is_torn(&header->control) &&
        ring_should_hold(header, offset, end_offset))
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
    for (struct block block; block_find(file, offset, &block);) {
        offset = block.offset + TRACE_BLOCK_ALIGNMENT;
        if (!is_whole(file, &block))
            continue;
        note_ring_hole(index, &explained, hole_offset, block.offset);
        hole_offset = offset = block_end_offset(&block);
        const struct trace_control *control = &file->header.control;
        uint64_t oldest_ticks = block.offset < ring_floor(&file->header)
                                    ? control->lap_ticks
                                    : control->previous_lap_ticks;
        if (block.prefix.kind != TRACE_BLOCK_CHUNK || block.head.chunk.pair.ticks >= oldest_ticks)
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

static void list_blocks(struct trace_index *index, struct timing *timing)
{
    const struct block_file *file = &index->file;
    uint32_t open_writes = file->header.open_writes;
    uint64_t offset = TRACE_HEADER_BYTES;
    for (struct block block; find_lasting_block(file, offset, &block);
         offset = block_end_offset(&block)) {
        if (block.offset != offset)
            note_unreadable(index, &open_writes, offset, block.offset, "no block can be read");
        /* A chunk that was being written as a snapshot was taken is not part of it. */
        if (!is_snapshot(file) || file->header.open_writes == 0 ||
            block.prefix.kind != TRACE_BLOCK_CHUNK || is_whole(file, &block))
            add_block(index, timing, &block);
    }
    uint64_t end_offset = MAX(offset, file->header.end_offset);
    if (file->size_bytes + TRACE_BLOCK_ALIGNMENT <= end_offset)
        note_unreadable(index, &open_writes, file->size_bytes, end_offset, "the file is cut off");
    else if (offset < file->size_bytes)
        note_unreadable(index, &open_writes, offset, file->size_bytes, "no block can be read");
}

static int compare_chunks(const void *left_entry, const void *right_entry)
{
    const struct chunk_entry *left = left_entry;
    const struct chunk_entry *right = right_entry;
    uint32_t keys[][2] = {{left->image, right->image},
                          {left->stream, right->stream},
                          {left->sequence, right->sequence},
                          {left->copy, right->copy}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

/* A ring is overwritten, and calls are taken back, faster than they could be read. */
static bool read_own_snapshot(struct trace_index *index, GError **error)
{
    struct block_file *file = &index->file;
    const char *path = g_get_tmp_dir();
    int copy = unnamed_file_open(path, S_IRUSR | S_IWUSR);
    if (copy < 0)
        return error_system(error, path, "hold a copy of the running trace");
    long cause = snapshot_copy(file->descriptor, copy);
    close(file->descriptor);
    file->descriptor = copy;
    file->is_growing = false;
    index->is_own_snapshot = true;
    errno = (int)-cause;
    return cause ? error_system(error, path, "hold a copy of the running trace")
                 : block_file_look(file, error);
}

static void list_all(struct trace_index *index, struct timing *timing)
{
    struct block_file *file = &index->file;
    uint64_t size_bytes = file->size_bytes;
    if (file->header.ring_bytes && file->header_is_sound)
        file->size_bytes = MIN(size_bytes, file->header.end_offset);
    index->oldest_ring_ticks = file->header.control.lap_ticks;
    list_blocks(index, timing);
    uint64_t ring_offset = file->size_bytes;
    file->size_bytes = size_bytes;
    if (ring_offset < size_bytes)
        list_ring(index, timing, ring_offset);
}

bool index_build(struct trace_index *index, GError **error)
{
    struct block_file *file = &index->file;
    index->chunks = g_array_new(false, false, sizeof(struct chunk_entry));
    index->descriptions = g_array_new(false, false, sizeof(uint64_t));
    index->damages = g_array_new(false, false, sizeof(struct damage));
    index->live_copies = g_ptr_array_new_with_free_func(g_free);
    if (!block_file_look(file, error))
        return false;
    if (file->is_growing && (file->header.ring_bytes || file->header.control.min_ticks) &&
        !read_own_snapshot(index, error))
        return false;

    g_autoptr(Timing) timing = timing_new();
    if (file->header_is_sound)
        timing_add_pair(timing, file->header.start, true);
    else
        note_damage(index, 0, TRACE_HEADER_BYTES, "the header fails its checksum");
    if (file->is_growing) {
        copy_live_buffers(index, timing);
        if (!block_file_look(file, error))
            return false;
    }
    list_all(index, timing);
    g_array_sort(index->chunks, compare_chunks);

    index->start_ticks = file->header_is_sound ? file->header.start.ticks : timing_start(timing);
    index->scale =
        timing_scale(timing, file->header_is_sound && file->header.clock == TRACE_CLOCK_MONOTONIC);
    index->hook_cost = timing_hook_cost(timing, &index->scale);
    return true;
}

void index_clear(struct trace_index *index)
{
    g_array_unref(index->chunks);
    g_array_unref(index->descriptions);
    g_array_unref(index->damages);
    g_ptr_array_unref(index->live_copies);
}

/* Where a copy's records lie in the file. */
struct extent {
    struct block block;
    uint64_t offset;
    uint64_t size_bytes;
};

static bool locate(const struct trace_index *index, const struct chunk_entry *entry,
                   struct trace_chunk *head, struct extent *extent)
{
    const struct block_file *file = &index->file;
    if (entry->live) {
        *head = entry->live->head;
        extent->size_bytes = entry->live->size_bytes;
        return true;
    }
    if (!block_read(file, entry->offset, &extent->block))
        return false;
    extent->offset = block_body_offset(&extent->block);
    if (extent->block.prefix.kind == TRACE_BLOCK_CHUNK) {
        *head = extent->block.head.chunk;
        extent->size_bytes =
            MIN(extent->block.prefix.body_bytes, file->size_bytes - extent->offset);
        return extent->size_bytes <= (extent->block.packing
                                          ? ZSTD_COMPRESSBOUND(TRACE_CHUNK_MAX_BYTES)
                                          : TRACE_CHUNK_MAX_BYTES);
    }
    struct trace_live live;
    if (!read_live(file, &extent->block, &live))
        return false;
    *head = live.chunk;
    extent->offset += live.records_offset;
    extent->size_bytes = live.used_bytes;
    return true;
}

bool index_read_chunk_head(const struct trace_index *index, const struct chunk_entry *entry,
                           struct trace_chunk *head)
{
    struct extent extent;
    return locate(index, entry, head, &extent);
}

static void resize_chunk(struct chunk *chunk, size_t size_bytes)
{
    chunk->size_bytes = size_bytes;
    if (chunk->capacity_bytes < chunk->size_bytes + RECORD_GUARD_BYTES) {
        chunk->capacity_bytes = (size_t)1 << g_bit_storage(chunk->size_bytes + RECORD_GUARD_BYTES);
        g_free(chunk->records);
        chunk->records = g_malloc(chunk->capacity_bytes);
    }
    memset(chunk->records + chunk->size_bytes, TRACE_ESCAPE, RECORD_GUARD_BYTES);
}

static bool unpack_chunk(const struct block_file *file, const struct block *block,
                         struct chunk *chunk)
{
    g_autoptr(GBytes) stored = block_read_stored(file, block);
    if (!stored)
        return false;
    size_t frame_bytes = 0;
    const void *frame = g_bytes_get_data(stored, &frame_bytes);
    unsigned long long size_bytes = ZSTD_getFrameContentSize(frame, frame_bytes);
    if (size_bytes > TRACE_CHUNK_MAX_BYTES)
        return false;
    resize_chunk(chunk, size_bytes);
    return ZSTD_decompress(chunk->records, size_bytes, frame, frame_bytes) == size_bytes;
}

bool index_load_chunk(const struct trace_index *index, const struct chunk_entry *entry,
                      struct chunk *chunk)
{
    struct extent extent;
    if (!locate(index, entry, &chunk->head, &extent))
        return false;
    if (!entry->live && extent.block.packing)
        return unpack_chunk(&index->file, &extent.block, chunk);
    resize_chunk(chunk, extent.size_bytes);
    if (entry->live) {
        memcpy(chunk->records, entry->live->records, chunk->size_bytes);
        return true;
    }
    return block_file_read(&index->file, extent.offset, chunk->records, chunk->size_bytes) &&
           (entry->copy != CHUNK_WHOLE || block_body_is_sound(&extent.block, chunk->records));
}

uint64_t index_ticks(const struct trace_index *index, uint64_t clock_ticks)
{
    if (clock_ticks < index->start_ticks)
        return 0;
    return MIN(clock_ticks - index->start_ticks, index->scale.max_ticks);
}

int64_t index_ns(const struct trace_index *index, uint64_t clock_ticks)
{
    return tick_scale_ns(&index->scale, index_ticks(index, clock_ticks));
}
