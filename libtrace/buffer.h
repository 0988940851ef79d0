/* Live buffers: mapped stretches of the trace file, each with its cache of slots. */
#ifndef LIBTRACE_BUFFER_H
#define LIBTRACE_BUFFER_H

#include "libtrace/process.h"
#include "libtrace/slots.h"

struct buffer {
    struct trace_live *live;
    uint32_t capacity_bytes; /* for records, which follow the trace_live */
    uint32_t size;           /* below BUFFER_SIZES */
    struct slot_table slots;
    void *mapping;
    size_t mapping_bytes;
    struct buffer *next_free;
    struct buffer *made_before; /* in this process, or one that it was forked from */

    /* Where the file cannot be mapped, a buffer is private and is copied to its place. */
    uint64_t unmapped_offset; /* or 0 */
    uint32_t image;           /* that does so */
    uint32_t saved_bytes;
    uint64_t saved_chunk;
};

/* All of these need signals blocked. */

static inline uint32_t buffer_bytes(uint32_t size)
{
    return 4096U << 2 * size;
}

/* That size, or the largest that the file allows. */
uint32_t buffer_allowed_size(uint32_t size);

/* One of at least this size, or NULL and the reason. */
struct buffer *buffer_take(uint32_t size, long *error);
void buffer_hand_on(struct buffer *buffer);

/* Appends the chunk and marks the buffer idle. Returns what output_append does. The size is not
 * read back from the buffer, since anyone may overwrite the file. */
int64_t buffer_write_chunk(struct trace_live *live, uint32_t used_bytes);

/* Leaves its contents in the file for good. Later stores to it go nowhere. */
void buffer_abandon(struct buffer *buffer);

/* These take no lock. The last returns false if a buffer is still mapped. */
struct buffer *buffer_last_made(void);
bool buffer_any_holds(const void *address);
bool buffer_abandon_all(void);

/* ---- In buffer_save.c. ---- */

/* Each copies to the file what a mapping would have put there, if it cannot be mapped. */
void buffer_save(struct buffer *buffer);
void buffer_save_all(void);

#endif
