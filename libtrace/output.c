/* Appends blocks to the trace file, whatever the program did to its descriptor. */
#include "libtrace/output.h"

#include "libtrace/checksum.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/uio.h>

enum {
    HIGHEST_DESCRIPTOR = 1023, /* beyond it, the kernel's table grows for nothing */
    SPARE_DESCRIPTORS = 8,
};

static uint64_t soft_limit(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    KERNEL(prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

int output_move_high(int descriptor)
{
    uint64_t limit = soft_limit(RLIMIT_NOFILE);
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

static int64_t reserve(struct trace_header *header, uint64_t bytes)
{
    uint64_t limit = soft_limit(RLIMIT_FSIZE);
    uint64_t offset = __atomic_load_n(&header->end_offset, __ATOMIC_RELAXED);
    do {
        if (offset + bytes > limit)
            return -EFBIG;
    } while (!__atomic_compare_exchange_n(&header->end_offset, &offset, offset + bytes, true,
                                          __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
    return (int64_t)offset;
}

/* Returns whether the failed write left nothing behind. */
static bool give_back(struct trace_header *header, uint64_t offset, uint64_t bytes,
                      uint64_t reached)
{
    uint64_t end = offset + bytes;
    return reached == offset &&
           __atomic_compare_exchange_n(&header->end_offset, &end, offset, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_RELAXED);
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
    __atomic_add_fetch(&header->open_writes, 1, __ATOMIC_SEQ_CST);
    int64_t offset = reserve(header, bytes);
    if (offset >= 0) {
        uint64_t reached = (uint64_t)offset;
        long error = write_parts(descriptor, parts, 3, &reached);
        if (error && !give_back(header, (uint64_t)offset, bytes, reached))
            return error;
        offset = error ? error : offset;
    }
    __atomic_sub_fetch(&header->open_writes, 1, __ATOMIC_SEQ_CST);
    return offset;
}
