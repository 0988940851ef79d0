/* Loads the chunks that an index lists, from whichever kind of block holds them. */
#include "formats/binary/index.h"

#include "formats/binary/live.h"

#include <string.h>
#include <zstd.h>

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
    if (!live_read(file, &extent->block, &live))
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

static void free_unpacker(void *context)
{
    ZSTD_freeDCtx(context);
}

/* Making one takes longer than a small chunk does, so each thread keeps its own. */
static ZSTD_DCtx *unpacker(void)
{
    static GPrivate own = G_PRIVATE_INIT(free_unpacker);
    if (!g_private_get(&own))
        g_private_set(&own, ZSTD_createDCtx());
    if (!g_private_get(&own))
        g_error("failed to allocate a zstd context");
    return g_private_get(&own);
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
    return ZSTD_decompressDCtx(unpacker(), chunk->records, size_bytes, frame, frame_bytes) ==
           size_bytes;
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
