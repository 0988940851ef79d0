/* Reads a trace's header and blocks, and finds the next block after damage. */
#include "formats/binary/blocks.h"

#include "formats/binary/writers.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>
#include <zstd.h>

/* No file is this long, so sums of such sizes cannot overflow. */
#define MAX_BODY_BYTES ((uint64_t)1 << 56)
/* A block of zstd holds at most 128 KB, and takes at least 4 bytes. */
#define ZSTD_MOST_RATIO ((uint64_t)ZSTD_BLOCKSIZE_MAX / 4)

bool block_file_read(const struct block_file *file, uint64_t offset, void *buffer,
                     size_t size_bytes)
{
    for (size_t done = 0; done < size_bytes;) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(file->descriptor, (char *)buffer + done,
                                               size_bytes - done, (off_t)(offset + done)));
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

/* Whether the checksum fits this version's header, whatever the version field says. */
static bool fits_this_version(const struct trace_header *header)
{
    uint8_t fixed[offsetof(struct trace_header, checksum)];
    uint32_t version = TRACE_VERSION;
    memcpy(fixed, header, sizeof fixed);
    memcpy(fixed + offsetof(struct trace_header, version), &version, sizeof version);
    return XXH3_64bits(fixed, sizeof fixed) == header->checksum;
}

bool block_file_look(struct block_file *file, GError **error)
{
    struct trace_header *header = &file->header;
    struct stat status;
    file->is_growing = file->is_growing || writers_are_present(file->descriptor);
    memset(header, 0, sizeof *header);
    if (pread(file->descriptor, header, sizeof *header, 0) < 0 ||
        fstat(file->descriptor, &status) != 0)
        return error_system(error, file->path, "read");
    if (header->version > TRACE_VERSION)
        return error_fail(error,
                          "%s: the trace has format version %u, and this tranalyze reads up to "
                          "version %d; use a newer tranalyze",
                          file->path, header->version, TRACE_VERSION);
    if (status.st_size < TRACE_HEADER_BYTES)
        return error_fail(error, "%s: the trace is cut off within its header; record it again",
                          file->path);

    file->size_bytes = (uint64_t)status.st_size;
    if (file->is_growing)
        file->size_bytes = MIN(file->size_bytes, header->end_offset);
    file->header_is_sound = fits_this_version(header);
    file->magic = trace_block_magic(header->run_id);
    if (!file->header_is_sound)
        block_file_read(file, TRACE_HEADER_BYTES, &file->magic, sizeof file->magic);
    return true;
}

bool block_read(const struct block_file *file, uint64_t offset, struct block *block)
{
    const struct trace_block *prefix = &block->prefix;
    uint8_t bytes[sizeof *prefix + sizeof block->head];
    if (offset + sizeof *prefix > file->size_bytes)
        return false;
    size_t size_bytes = MIN(sizeof bytes, file->size_bytes - offset);
    if (!block_file_read(file, offset, bytes, size_bytes))
        return false;
    *block = (struct block){.offset = offset, .head.bytes = {0}};
    memcpy(&block->prefix, bytes, sizeof *prefix);
    if (prefix->magic != file->magic || prefix->head_bytes > size_bytes - sizeof *prefix ||
        prefix->body_bytes > MAX_BODY_BYTES)
        return false;
    size_t skipped = offsetof(struct trace_block, kind);
    if ((uint32_t)XXH3_64bits(bytes + skipped, sizeof *prefix + prefix->head_bytes - skipped) !=
        prefix->head_checksum)
        return false;
    memcpy(&block->head, bytes + sizeof *prefix, prefix->head_bytes);
    block->packing = prefix->kind & TRACE_PACKING_ALL;
    block->prefix.kind ^= block->packing;
    return true;
}

bool block_find(const struct block_file *file, uint64_t offset, struct block *block)
{
    if (block_read(file, offset, block))
        return true;
    uint64_t words[4096];
    for (; offset + sizeof *words <= file->size_bytes; offset += sizeof words) {
        size_t count = MIN(sizeof words, file->size_bytes - offset) / sizeof *words;
        if (!block_file_read(file, offset, words, count * sizeof *words))
            continue;
        for (size_t i = 0; i < count; i++)
            if ((uint32_t)words[i] == file->magic &&
                block_read(file, offset + i * sizeof *words, block))
                return true;
    }
    return false;
}

bool block_is_cut_off(const struct block_file *file, const struct block *block)
{
    return block_body_offset(block) + block->prefix.body_bytes > file->size_bytes;
}

bool block_body_is_sound(const struct block *block, const void *body)
{
    return XXH3_64bits(body, block->prefix.body_bytes) == block->prefix.body_checksum;
}

GBytes *block_read_stored(const struct block_file *file, const struct block *block)
{
    if (block_is_cut_off(file, block))
        return NULL;
    size_t size_bytes = block->prefix.body_bytes;
    g_autofree char *body = g_try_malloc(size_bytes + 1);
    if (!body || !block_file_read(file, block_body_offset(block), body, size_bytes) ||
        !block_body_is_sound(block, body))
        return NULL;
    body[size_bytes] = '\0';
    return g_bytes_new_take(g_steal_pointer(&body), size_bytes);
}

GBytes *block_read_body(const struct block_file *file, const struct block *block)
{
    g_autoptr(GBytes) stored = block_read_stored(file, block);
    if (!stored || !(block->packing & TRACE_PACKING_ZSTD))
        return g_steal_pointer(&stored);
    size_t frame_bytes = 0;
    const void *frame = g_bytes_get_data(stored, &frame_bytes);
    unsigned long long size_bytes = ZSTD_getFrameContentSize(frame, frame_bytes);
    bool is_possible = size_bytes <= MIN(UINT32_MAX, frame_bytes * ZSTD_MOST_RATIO);
    g_autofree char *body = is_possible ? g_try_malloc(size_bytes + 1) : NULL;
    if (!body || ZSTD_decompress(body, size_bytes, frame, frame_bytes) != size_bytes)
        return NULL;
    body[size_bytes] = '\0';
    return g_bytes_new_take(g_steal_pointer(&body), size_bytes);
}
