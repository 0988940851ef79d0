/* What one pass over a trace's block heads tells: where everything is, how fast
 * the clock ran, what the hooks cost, and what is damaged. */
#ifndef FORMATS_BINARY_INDEX_H
#define FORMATS_BINARY_INDEX_H

#include "formats/binary/blocks.h"
#include "formats/binary/records.h"
#include "formats/source.h"

/* Copies of one chunk, in the order in which they are trusted. */
enum chunk_copy {
    CHUNK_WHOLE,
    CHUNK_LIVE,
    CHUNK_CUT_OFF, /* by the end of the file: what is there is read unchecked */
};

struct chunk_entry {
    uint64_t offset; /* of its block */
    uint64_t start_ticks;
    uint32_t image;
    uint32_t stream;
    uint32_t sequence;
    uint16_t flags;
    uint16_t copy;
    struct live_copy *live; /* taken at once from a file that is growing, else NULL */
};

struct chunk {
    struct trace_chunk head;
    uint8_t *records; /* followed by the guard bytes; reused by the next load */
    size_t size_bytes;
    size_t capacity_bytes;
};

/* An unsound part of the file. */
struct damage {
    uint64_t offset;
    uint64_t size_bytes;
    const char *what;
};

struct trace_index {
    struct source *source;
    struct block_file file;
    GArray *chunks;       /* struct chunk_entry, by image, stream, sequence and copy */
    GArray *descriptions; /* the offsets of all other blocks, in order */
    GArray *damages;      /* struct damage */
    GPtrArray *live_copies;
    bool is_own_snapshot; /* the file was changing too much to be read in place */
    uint64_t oldest_ring_ticks;
    uint64_t start_ticks;
    struct tick_scale scale;
    struct hook_cost hook_cost;
    size_t first_chunks; /* listed so far; about one for each thread */
    GError *refusal;     /* by the census, which ends the listing */
};

/* `index` is zero but for its source, and the file's path and descriptor. */
bool index_build(struct trace_index *index, GError **error);
void index_clear(struct trace_index *index);

static inline const struct chunk_entry *index_chunk(const struct trace_index *index, size_t number)
{
    return &g_array_index(index->chunks, struct chunk_entry, number);
}

/* False if that copy is damaged. */
bool index_read_chunk_head(const struct trace_index *index, const struct chunk_entry *entry,
                           struct trace_chunk *head);
bool index_load_chunk(const struct trace_index *index, const struct chunk_entry *entry,
                      struct chunk *chunk);

/* These add to `damages`, once for each offset. */
void index_note_damage(struct trace_index *index, uint64_t offset, uint64_t size_bytes,
                       const char *what);
void index_note_damaged_block(struct trace_index *index, uint64_t offset, const char *what);

/* A reading of the recorded clock, as ticks and as nanoseconds from the start of the trace. */
uint64_t index_ticks(const struct trace_index *index, uint64_t clock_ticks);
int64_t index_ns(const struct trace_index *index, uint64_t clock_ticks);

#endif
