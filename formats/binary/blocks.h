/* The lowest layer of the reader: a trace's header, and the blocks after it. */
#ifndef FORMATS_BINARY_BLOCKS_H
#define FORMATS_BINARY_BLOCKS_H

#include "formats/binary/format.h"
#include "formats/error.h"

struct block_file {
    const char *path;
    int descriptor;
    uint64_t size_bytes;
    struct trace_header header;
    bool header_is_sound; /* if not, only `magic` below can be trusted */
    bool is_growing;
    uint32_t magic;
};

struct block {
    uint64_t offset;
    struct trace_block prefix; /* its kind is without `packing` */
    uint32_t packing;          /* enum trace_packing */
    union {                    /* zeros past what the file has */
        uint8_t bytes[TRACE_HEAD_MAX_BYTES];
        struct trace_chunk chunk;
        struct trace_image image;
        struct trace_end end;
        struct trace_module module;
        struct trace_unload unload;
        struct trace_symbols symbols;
        struct trace_tests tests;
        struct trace_thread thread;
    } head;
};

/* Reads the header and the size, or reads them again. */
bool block_file_look(struct block_file *file, GError **error);

/* False unless all of it could be read. */
bool block_file_read(const struct block_file *file, uint64_t offset, void *buffer,
                     size_t size_bytes);

/* False unless a block with a sound head starts there. */
bool block_read(const struct block_file *file, uint64_t offset, struct block *block);

/* The first block with a sound head at or after `offset`. False if there is none. */
bool block_find(const struct block_file *file, uint64_t offset, struct block *block);

static inline uint64_t block_body_offset(const struct block *block)
{
    return block->offset + sizeof block->prefix + block->prefix.head_bytes;
}

static inline uint64_t block_end_offset(const struct block *block)
{
    return block->offset + trace_block_bytes(block->prefix.head_bytes, block->prefix.body_bytes);
}

bool block_is_cut_off(const struct block_file *file, const struct block *block);
bool block_body_is_sound(const struct block *block, const void *body);

/* As the file has it, which may be packed. NULL if it is damaged. */
GBytes *block_read_stored(const struct block_file *file, const struct block *block);

/* Unpacked. NULL if it is damaged. A NUL follows its last byte. */
GBytes *block_read_body(const struct block_file *file, const struct block *block);

#endif
