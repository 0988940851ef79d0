/* A writer may be at work in the buffer, and holds no lock. */
#include "formats/binary/live.h"

bool live_read(const struct block_file *file, const struct block *block, struct trace_live *live)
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

struct live_copy *live_copy(const struct block_file *file, const struct block *block)
{
    /* One read is not atomic, so the middle one counts only if the others agree with it. */
    struct trace_live before;
    struct trace_live live;
    struct trace_live after;
    if (!live_read(file, block, &before) || !live_read(file, block, &live))
        return NULL;
    g_autofree struct live_copy *copy = g_malloc(sizeof *copy + live.used_bytes);
    copy->head = live.chunk;
    copy->size_bytes = live.used_bytes;
    if (!block_file_read(file, block_body_offset(block) + live.records_offset, copy->records,
                         copy->size_bytes) ||
        !live_read(file, block, &after) || after.chunk.number != before.chunk.number)
        return NULL;
    return g_steal_pointer(&copy);
}
