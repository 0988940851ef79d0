/* Blocks keep their heads and their order, so a reader finds the same clock, the same call
 * ids and the same faults as in the original. */
#include "formats/binary/packer.h"

#include <string.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

enum {
    LEVEL = 1, /* higher ones gain a few percent, and halve the speed of reading */
    LEAST_PACKED_BYTES = 256,
};

struct packer {
    const struct trace_index *index;
    GArray *damages; /* as they were before any reading */
    int descriptor;
    const char *name;
    uint64_t offset;
    ZSTD_CCtx *context;
    GByteArray *buffer;
    GThread *thread;
    GError *error;
};

static void write_at(struct packer *packer, const void *data, size_t size_bytes, uint64_t offset)
{
    for (size_t done = 0; done < size_bytes && !packer->error;) {
        ssize_t written = TEMP_FAILURE_RETRY(pwrite(packer->descriptor, (const char *)data + done,
                                                    size_bytes - done, (off_t)(offset + done)));
        if (written <= 0)
            error_system(&packer->error, packer->name, "write");
        done += (size_t)written;
    }
}

/* `prefix` gives the kind and the sizes. A NULL body is a damaged one, and stays so. */
static void put_block(struct packer *packer, struct trace_block prefix, const void *head,
                      const void *body)
{
    size_t room_bytes = ZSTD_compressBound(prefix.body_bytes);
    if (room_bytes > INT32_MAX && !packer->error)
        error_fail(&packer->error, "%s: a block is over the limit of 2 GB", packer->name);
    if (packer->error)
        return;
    g_byte_array_set_size(packer->buffer, (guint)trace_block_bytes(prefix.head_bytes, room_bytes));
    uint8_t *start = packer->buffer->data, *stored = start + sizeof prefix + prefix.head_bytes;
    if (!body) {
        prefix.body_bytes = 0;
    } else if (prefix.kind & TRACE_PACKING_ZSTD) {
        prefix.body_bytes =
            ZSTD_compressCCtx(packer->context, stored, room_bytes, body, prefix.body_bytes, LEVEL);
        if (ZSTD_isError(prefix.body_bytes)) {
            error_fail(&packer->error, "%s: %s", packer->name,
                       ZSTD_getErrorName(prefix.body_bytes));
            return;
        }
    } else {
        memcpy(stored, body, prefix.body_bytes);
    }
    prefix.magic = packer->index->file.magic;
    prefix.body_checksum = body ? XXH3_64bits(stored, prefix.body_bytes) : 0;
    memcpy(start, &prefix, sizeof prefix);
    memcpy(start + sizeof prefix, head, prefix.head_bytes);
    size_t skipped = offsetof(struct trace_block, kind);
    prefix.head_checksum =
        (uint32_t)XXH3_64bits(start + skipped, (size_t)(stored - start) - skipped);
    memcpy(start, &prefix, sizeof prefix);

    size_t size_bytes = trace_block_bytes(prefix.head_bytes, prefix.body_bytes);
    uint8_t *padding = stored + prefix.body_bytes;
    memset(padding, 0, (size_t)(start + size_bytes - padding));
    write_at(packer, start, size_bytes, packer->offset);
    packer->offset += size_bytes;
}

static void put_bytes(struct packer *packer, struct trace_block prefix, const void *head,
                      GBytes *body)
{
    prefix.body_bytes = body ? g_bytes_get_size(body) : 0;
    if (prefix.body_bytes >= LEAST_PACKED_BYTES)
        prefix.kind |= TRACE_PACKING_ZSTD;
    put_block(packer, prefix, head,
              prefix.body_bytes > 0 ? g_bytes_get_data(body, NULL) : (body ? "" : NULL));
}

static void put_description(struct packer *packer, uint64_t offset)
{
    const struct block_file *file = &packer->index->file;
    struct block block;
    if (!block_read(file, offset, &block) || block.prefix.kind == TRACE_BLOCK_NAMES)
        return;
    g_autoptr(GBytes) body = block_read_body(file, &block);
    /* A write that never finished is no damage, and must not become that. */
    if (body || (file->header.open_writes == 0 && !block_is_cut_off(file, &block)))
        put_bytes(packer, block.prefix, &block.head, body);
}

static void put_chunk(struct packer *packer, const struct chunk_entry *entry, struct chunk *chunk)
{
    static const uint32_t packings[] = {
        [CHUNK_LIVE] = TRACE_PACKING_WAS_LIVE, [CHUNK_CUT_OFF] = TRACE_PACKING_WAS_CUT_OFF};
    bool is_sound = index_load_chunk(packer->index, entry, chunk);
    struct trace_block prefix = {
        .kind = TRACE_BLOCK_CHUNK | TRACE_PACKING_ZSTD | packings[entry->copy],
        .head_bytes = sizeof chunk->head,
        .body_bytes = is_sound ? chunk->size_bytes : 0,
    };
    put_block(packer, prefix, &chunk->head, is_sound ? chunk->records : NULL);
}

static int compare_offsets(const void *left_entry, const void *right_entry)
{
    const struct chunk_entry *left = left_entry, *right = right_entry;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

static void *put_blocks(void *data)
{
    struct packer *packer = data;
    const GArray *descriptions = packer->index->descriptions;
    g_autoptr(GArray) chunks = g_array_copy(packer->index->chunks);
    g_array_sort(chunks, compare_offsets);
    struct chunk chunk = {0};
    guint next = 0;
    for (guint i = 0; i <= descriptions->len && !packer->error; i++) {
        uint64_t offset =
            i < descriptions->len ? g_array_index(descriptions, uint64_t, i) : UINT64_MAX;
        for (; next < chunks->len && !packer->error; next++) {
            const struct chunk_entry *entry = &g_array_index(chunks, struct chunk_entry, next);
            if (entry->offset > offset)
                break;
            put_chunk(packer, entry, &chunk);
        }
        if (i < descriptions->len)
            put_description(packer, offset);
    }
    g_free(chunk.records);
    return NULL;
}

/* The header and each block with a sound head are copied with their faults, but for a ring's. */
static void put_damages(struct packer *packer)
{
    for (guint i = 0; i < packer->damages->len; i++) {
        const struct damage *damage = &g_array_index(packer->damages, struct damage, i);
        struct block block;
        const struct trace_header *header = &packer->index->file.header;
        bool is_in_ring = header->ring_bytes && damage->offset >= header->end_offset;
        bool is_copied = !is_in_ring && block_read(&packer->index->file, damage->offset, &block) &&
                         block.prefix.kind != TRACE_BLOCK_LIVE &&
                         block.prefix.kind != TRACE_BLOCK_DAMAGE;
        struct trace_block prefix = {.kind = TRACE_BLOCK_DAMAGE,
                                     .body_bytes = strlen(damage->what)};
        if (damage->offset > 0 && !is_copied)
            put_block(packer, prefix, "", damage->what);
    }
}

struct packer *packer_start(const struct trace_index *index, int descriptor, const char *name)
{
    struct packer *packer = g_new(struct packer, 1);
    *packer = (struct packer){
        .index = index,
        .damages = g_array_copy(index->damages),
        .descriptor = descriptor,
        .name = name,
        .offset = TRACE_HEADER_BYTES,
        .context = ZSTD_createCCtx(),
        .buffer = g_byte_array_new(),
    };
    packer->thread = g_thread_new("pack", put_blocks, packer);
    return packer;
}

bool packer_finish(struct packer *packer, GBytes *names, GError **error)
{
    g_thread_join(packer->thread);
    put_damages(packer);
    if (names)
        put_bytes(packer, (struct trace_block){.kind = TRACE_BLOCK_NAMES}, "", names);
    struct trace_header header = packer->index->file.header;
    header.end_offset = packer->offset;
    header.open_writes = 0;
    write_at(packer, &header, sizeof header, 0);

    bool is_written = !packer->error;
    if (packer->error && !*error)
        *error = g_steal_pointer(&packer->error);
    g_clear_error(&packer->error);
    ZSTD_freeCCtx(packer->context);
    g_byte_array_unref(packer->buffer);
    g_array_unref(packer->damages);
    g_free(packer);
    return is_written;
}
