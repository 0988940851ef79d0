/* Where the file system cannot share a mapping, the header lives in a System V segment. Unlike a
 * descriptor or a file, that can be reached after an exec, and still goes with its last user. */
#include "libtrace/header.h"

#include "libtrace/kernel.h"

#include <errno.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/shm.h>

enum {
    JOIN_TRIES = 50,
    JOIN_WAIT_NS = 1000000
};

long header_check_magic(long descriptor, long otherwise)
{
    char magic[TRACE_MAGIC_BYTES] = "";
    long error = kernel_read((int)descriptor, magic, sizeof magic, 0);
    if (error && error != -ENODATA && error != -EISDIR && error != -ESPIPE)
        return error;
    return line_bytes_equal(magic, TRACE_MAGIC, sizeof magic) ? 0 : otherwise;
}

/* A file system may have no locks, but an exclusive one must not stay: it would hold up the rest.
 */
static void lock_as_writer(int descriptor)
{
    if (KERNEL(flock, descriptor, LOCK_SH) < 0)
        KERNEL(flock, descriptor, LOCK_UN);
}

static long map_file(struct output *output, int descriptor)
{
    long mapped =
        KERNEL(mmap, NULL, TRACE_HEADER_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (mapped < 0)
        return mapped;
    output->header = (struct trace_header *)mapped;
    return 0;
}

static long make_segment(struct output *output, int descriptor)
{
    long id = KERNEL(shmget, IPC_PRIVATE, TRACE_HEADER_BYTES, S_IRUSR | S_IWUSR);
    if (id < 0)
        return id;
    long attached = KERNEL(shmat, id, NULL, 0);
    KERNEL(shmctl, id, IPC_RMID, NULL); /* Linux lets others attach until the last one has left. */
    if (attached < 0)
        return attached;
    output->first.segment = (uint32_t)id + 1;
    output->first.control.gate.ticker = 0; /* A living one would have kept the last segment. */
    arch_copy((void *)attached, &output->first, TRACE_HEADER_BYTES);
    long error = kernel_write(descriptor, &output->first, TRACE_HEADER_BYTES, 0);
    if (error)
        return error;
    output->header = (struct trace_header *)attached;
    output->is_unmapped = true;
    return 0;
}

static long attach_segment(struct output *output)
{
    long attached = KERNEL(shmat, output->first.segment - 1, NULL, 0);
    if (attached < 0)
        return attached;
    if (((const struct trace_header *)attached)->run_id != output->first.run_id) {
        KERNEL(shmdt, attached);
        return -EIDRM;
    }
    output->header = (struct trace_header *)attached;
    output->is_unmapped = true;
    return 0;
}

long header_share(struct output *output, int descriptor)
{
    long error = map_file(output, descriptor);
    if (error && error != -ENOMEM)
        error = make_segment(output, descriptor);
    lock_as_writer(descriptor);
    return error;
}

/* The segment is gone if the run's only process has just called exec. Whoever is then alone with
 * the file makes the next. */
static long join_segment(struct output *output, int descriptor)
{
    bool is_alone = KERNEL(flock, descriptor, LOCK_EX | LOCK_NB) == 0;
    long error = kernel_read(descriptor, &output->first, TRACE_HEADER_BYTES, 0);
    if (!error)
        error = attach_segment(output);
    if (is_alone && (error == -EINVAL || error == -EIDRM))
        error = make_segment(output, descriptor);
    if (error)
        KERNEL(flock, descriptor, LOCK_UN);
    else
        lock_as_writer(descriptor);
    return error;
}

long header_join(struct output *output, int descriptor)
{
    if (!output->first.segment) {
        lock_as_writer(descriptor);
        return map_file(output, descriptor);
    }
    const struct timespec pause = {0, JOIN_WAIT_NS};
    long error = join_segment(output, descriptor);
    for (int tries = 1; error && tries < JOIN_TRIES; tries++) {
        KERNEL(nanosleep, &pause, NULL);
        error = join_segment(output, descriptor);
    }
    return error;
}

/* Changes with every block that is begun or finished. */
static uint64_t progress_of(const struct trace_header *header)
{
    return __atomic_load_n(&header->end_offset, __ATOMIC_SEQ_CST) +
           __atomic_load_n(&header->control.ring_place, __ATOMIC_SEQ_CST) +
           __atomic_load_n(&header->open_writes, __ATOMIC_SEQ_CST);
}

long header_save(const struct output *output, int descriptor)
{
    /* A copy that was overtaken may have landed on a newer one. */
    for (bool is_stale = output->is_unmapped; is_stale && header_is_intact(output);) {
        uint64_t progress = progress_of(output->header);
        long error = kernel_write(descriptor, output->header, TRACE_HEADER_BYTES, 0);
        if (error)
            return error;
        is_stale = progress != progress_of(output->header);
    }
    return 0;
}

bool header_abandon(struct output *output)
{
    __atomic_store_n(&output->is_ruined, true, __ATOMIC_SEQ_CST);
    return kernel_blank(output->header, TRACE_HEADER_BYTES);
}
