/* Who and what is in a trace: its images, their streams, and its modules, each
 * tied to its entry in the catalog. */
#ifndef FORMATS_BINARY_LAYOUT_H
#define FORMATS_BINARY_LAYOUT_H

#include "formats/binary/index.h"
#include "formats/source.h"

struct stream {
    uint32_t number;
    struct thread *thread;
    size_t first_chunk; /* in the index */
    size_t end_chunk;
    bool has_ended;       /* its thread ended before its process did */
    uint64_t last_offset; /* of its last THREAD block, or 0 */
};

struct image {
    struct process *process;
    GPtrArray *streams;
    bool has_switches;
    /* How it ended by its own account, and as seen from outside; kind 0 if not told. */
    struct trace_end own_end;
    struct trace_end outer_end;
    bool has_successor; /* a later image has its process id */
};

struct layout {
    struct source *source;
    struct trace_index *index;
    GPtrArray *images;
    GHashTable *images_by_number, *streams_by_number, *modules_by_number;
};

/* `layout` is zero but for its source and index. */
void layout_build(struct layout *layout);
void layout_clear(struct layout *layout);

/* The catalog's id for a module number in a record; 0 stays 0. */
uint32_t layout_module(struct layout *layout, uint64_t number);

/* The detail of a `lost` anomaly, for the caller to free. */
char *layout_describe_loss(const char *what, uint32_t error_number);

/* Says in the catalog how and when an image ended, given the time of its last record. */
void layout_end_image(const struct layout *layout, const struct image *image, int64_t last_ns);

#endif
