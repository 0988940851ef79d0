/* Reads the buffers that threads were filling, or still are. They have no checksum. */
#ifndef FORMATS_BINARY_LIVE_H
#define FORMATS_BINARY_LIVE_H

#include "formats/binary/blocks.h"

struct live_copy {
    struct trace_chunk head;
    size_t size_bytes;
    uint8_t records[];
};

/* False if the buffer is idle or makes no sense. Holds used_bytes to what the file has. */
bool live_read(const struct block_file *file, const struct block *block, struct trace_live *live);

/* NULL if the buffer is idle or was reused meanwhile: its chunk is then in the file. */
struct live_copy *live_copy(const struct block_file *file, const struct block *block);

#endif
