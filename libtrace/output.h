/* The trace file, as the runtime and `record` both write it. Appending is safe in a signal
 * handler and from any number of threads and processes. Errors are minus an error number. */
#ifndef LIBTRACE_OUTPUT_H
#define LIBTRACE_OUTPUT_H

#include "formats/binary/format.h"
#include "libtrace/settings.h"

#include <sys/stat.h>

struct output {
    /* The mapping also keeps this process's shared lock on the file. */
    struct trace_header *header;
    int descriptor; /* the program may close or reuse it; see output_descriptor */
    dev_t device;
    ino_t inode;
    bool rotated;     /* the previous trace was renamed to make way */
    struct line path; /* absolute */
};

/* Starts a new run. `message` tells why it failed or took another name, or is left empty. */
bool output_create(struct output *output, const struct settings *settings, struct line *message);

/* Joins the run that the settings name: -ESTALE or -ENOENT if its file is gone. */
long output_join(struct output *output, const struct settings *settings);

/* Removes a new file that no other process holds, and puts the previous trace back. */
bool output_discard(struct output *output);

/* Renumbers a descriptor, so that the program's files get the numbers that they would untraced. */
int output_move_high(int descriptor);

/* Takes the descriptor as the file's, moved out of the range that programs use. */
void output_adopt(struct output *output, int descriptor, const struct stat *status);

bool output_is_file(const struct output *output, int descriptor);

/* A descriptor that is the file's right now. */
int output_descriptor(struct output *output);

struct output_block {
    enum trace_block_kind kind;
    uint32_t head_bytes;
    const void *head;
    const void *body;
    uint64_t body_bytes;
};

/* Returns the block's offset. Signals must be blocked. */
int64_t output_append(struct output *output, struct output_block block);

/* Writes a whole buffer at an offset, and never leaves a signal pending. */
long output_write(int descriptor, const void *data, uint64_t bytes, uint64_t offset);

#endif
