/* Appends blocks to the trace file, whatever the program did to its descriptor. */
#include "libtrace/output.h"

#include "libtrace/checksum.h"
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
    output->descriptor = output_move_high(descriptor);
}

bool output_is_file(const struct output *output, int descriptor)
{
    struct stat status;
    status.st_ino = 0;
    status.st_dev = 0;
    return KERNEL(fstat, descriptor, &status) == 0 && status.st_ino == output->inode &&
           status.st_dev == output->device;
}

int output_descriptor(struct output *output)
{
    int known = __atomic_load_n(&output->descriptor, __ATOMIC_RELAXED);
    if (output_is_file(output, known))
        return known;
    int fresh = (int)KERNEL(openat, AT_FDCWD, output->path.text, O_RDWR | O_CLOEXEC | O_NONBLOCK);
    if (fresh < 0)
        return fresh;
    if (!output_is_file(output, fresh)) {
        KERNEL(close, fresh);
        return -ESTALE;
    }
    /* Of threads that race here, each keeps its own: another may already be using it. */
    fresh = output_move_high(fresh);
    __atomic_store_n(&output->descriptor, fresh, __ATOMIC_RELAXED);
    return fresh;
}

/* Leaves *offset at the end of what was written. */
static long write_parts(int descriptor, struct iovec *parts, int count, uint64_t *offset)
{
    while (count > 0) {
        long written = KERNEL(pwritev, descriptor, parts, count, *offset);
        kernel_cancel_write_signal(written);
        if (written == -EINTR)
            continue;
        if (written <= 0)
            return written ? written : -EIO;
        *offset += (uint64_t)written;
        for (; count > 0 && (size_t)written >= parts->iov_len; parts++, count--)
            written -= (long)parts->iov_len;
        if (count > 0)
            *parts = (struct iovec){(char *)parts->iov_base + written, parts->iov_len - written};
    }
    return 0;
}

long output_write(int descriptor, const void *data, uint64_t bytes, uint64_t offset)
{
    struct iovec part = {(void *)data, bytes};
    return write_parts(descriptor, &part, 1, &offset);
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
    long error = write_parts(descriptor, parts, 3, &reached);
    space_finish(header, space, reached - (uint64_t)space.offset);
    return error ? error : space.offset;
}
