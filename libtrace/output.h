/* The trace file, as the runtime and `record` both write it. Appending is safe in a signal
 * handler and from any number of threads and processes. Errors are minus an error number. */
#ifndef LIBTRACE_OUTPUT_H
#define LIBTRACE_OUTPUT_H

#include "formats/binary/format.h"
#include "libtrace/settings.h"

#include <sys/stat.h>

#define OUTPUT_IS_DELETED "it was deleted or replaced while in use, so this run's trace is lost"
#define OUTPUT_IS_RUINED \
    "it was truncated, overwritten or made unreadable while in use, so this run's trace is lost"
#define OUTPUT_IS_UNMAPPED \
    "its file system cannot share a mapping, so a thread's last calls reach it late, and are " \
    "lost on SIGKILL"

struct output {
    /* A mapping also keeps this process's shared lock on the file. */
    struct trace_header *header;
    struct trace_header first; /* as this process found it */
    int descriptor;            /* the program may close or reuse it; see output_descriptor */
    dev_t device;
    ino_t inode;
    uint64_t least_bytes; /* the file was seen to be this long */
    bool is_unmapped;     /* the file system cannot share a mapping */
    bool is_deleted;
    bool is_ruined;   /* truncated or overwritten, and written no more */
    bool rotated;     /* the previous trace was renamed to make way */
    struct line path; /* absolute */
};

/* Starts a new run. `message` tells why it failed or took another name, or is left empty. */
bool output_create(struct output *output, const struct settings *settings, struct line *message);

/* Joins the run that the settings name: -ESTALE or -ENOENT if its file is gone. */
long output_join(struct output *output, const struct settings *settings);

/* Removes a new file that has kept its name and that no other process holds, and puts the previous
 * trace back. */
bool output_discard(struct output *output);

/* Renumbers a descriptor, so that the program's files get the numbers that they would untraced. */
int output_move_high(int descriptor);

/* Takes the descriptor as the file's, moved out of the range that programs use. */
void output_adopt(struct output *output, int descriptor, const struct stat *status);

bool output_is_file(const struct output *output, int descriptor);

/* A descriptor that is the file's right now. It also finds out if that is deleted or ruined. */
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

#endif
