/* Appends blocks to the trace file, whatever the program did to its descriptor. */
#include "libtrace/output.h"

#include "libtrace/checksum.h"
#include "libtrace/header.h"
#include "libtrace/space.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/uio.h>

enum {
    HIGHEST_DESCRIPTOR = 1023, /* beyond it, the kernel's table grows for nothing */
    SPARE_DESCRIPTORS = 8,
};

int output_move_high(int descriptor)
{
    uint64_t limit = kernel_soft_limit(RLIMIT_NOFILE);
    long lowest = (long)(limit < HIGHEST_DESCRIPTOR ? limit : HIGHEST_DESCRIPTOR);
    long moved = KERNEL(fcntl, descriptor, F_DUPFD_CLOEXEC, lowest - SPARE_DESCRIPTORS);
    if (moved < 0)
        return descriptor;
    KERNEL(close, descriptor);
    return (int)moved;
}

void output_adopt(struct output *output, int descriptor, const struct stat *status)
{
    output->device = status->st_dev;
    output->inode = status->st_ino;
    output->least_bytes = TRACE_HEADER_BYTES;
    output->descriptor = output_move_high(descriptor);
}

/* -ESTALE if the descriptor is another file's. */
static long look_at(const struct output *output, int descriptor, struct stat *status)
{
    status->st_ino = status->st_dev = status->st_nlink = 0;
    status->st_size = 0;
    long error = KERNEL(fstat, descriptor, status);
    if (error)
        return error;
    return status->st_ino == output->inode && status->st_dev == output->device ? 0 : -ESTALE;
}

bool output_is_file(const struct output *output, int descriptor)
{
    struct stat status;
    return look_at(output, descriptor, &status) == 0;
}

static int reopen(struct output *output, struct stat *status)
{
    int fresh = (int)KERNEL(openat, AT_FDCWD, output->path.text, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (fresh < 0)
        return fresh;
    long error = look_at(output, fresh, status);
    if (error) {
        KERNEL(close, fresh);
        return (int)error;
    }
    /* Of threads that race here, each keeps its own: another may already be using it. */
    fresh = output_move_high(fresh);
    __atomic_store_n(&output->descriptor, fresh, __ATOMIC_RELAXED);
    return fresh;
}

static bool is_overwritten(const struct output *output, int descriptor)
{
    uint64_t run_id = output->first.run_id;
    if (output->is_unmapped)
        kernel_read(descriptor, &run_id, sizeof run_id, offsetof(struct trace_header, run_id));
    return run_id != output->first.run_id || !header_is_intact(output);
}

int output_descriptor(struct output *output)
{
    struct stat status;
    uint64_t least_bytes = __atomic_load_n(&output->least_bytes, __ATOMIC_ACQUIRE);
    int descriptor = __atomic_load_n(&output->descriptor, __ATOMIC_RELAXED);
    if (look_at(output, descriptor, &status) < 0 && (descriptor = reopen(output, &status)) < 0)
        return descriptor;
    if ((uint64_t)status.st_size < least_bytes || is_overwritten(output, descriptor))
        __atomic_store_n(&output->is_ruined, true, __ATOMIC_RELAXED);
    if (status.st_nlink == 0)
        __atomic_store_n(&output->is_deleted, true, __ATOMIC_RELAXED);
    return __atomic_load_n(&output->is_ruined, __ATOMIC_RELAXED) ? -ESTALE : descriptor;
}

int64_t output_append(struct output *output, struct output_block block)
{
    static const char padding[TRACE_BLOCK_ALIGNMENT];
    struct trace_header *header = output->header;
    struct {
        struct trace_block block;
        char head[sizeof(struct trace_chunk)]; /* the largest */
    } front;
    front.block = (struct trace_block){
        .magic = trace_block_magic(header->run_id),
        .kind = block.kind,
        .head_bytes = block.head_bytes,
        .body_bytes = block.body_bytes,
        .body_checksum =
            block.kind == TRACE_BLOCK_LIVE ? 0 : checksum_of(block.body, block.body_bytes),
    };
    arch_copy(front.head, block.head, block.head_bytes);
    size_t front_bytes = sizeof front.block + block.head_bytes;
    size_t unchecked = offsetof(struct trace_block, kind);
    front.block.head_checksum =
        (uint32_t)checksum_of((char *)&front + unchecked, front_bytes - unchecked);
    uint64_t bytes = trace_block_bytes(block.head_bytes, block.body_bytes);
    struct iovec parts[] = {{&front, front_bytes},
                            {(void *)block.body, block.body_bytes},
                            {(void *)padding, bytes - front_bytes - block.body_bytes}};

    int descriptor = output_descriptor(output);
    if (descriptor < 0)
        return descriptor;
    struct space space = space_reserve(header, descriptor, block.kind, bytes);
    if (space.offset < 0)
        return space.offset;
    uint64_t reached = (uint64_t)space.offset;
    long error =
        header_is_intact(output) ? kernel_write_parts(descriptor, parts, 3, &reached) : -ESTALE;
    space_finish(header, descriptor, space, reached - (uint64_t)space.offset);
    if (error)
        return error;
    if (reached > __atomic_load_n(&output->least_bytes, __ATOMIC_RELAXED))
        __atomic_store_n(&output->least_bytes, reached, __ATOMIC_RELEASE);
    /* The block is there even if this fails, and the next one makes up for it. */
    header_save(output, descriptor);
    return space.offset;
}
