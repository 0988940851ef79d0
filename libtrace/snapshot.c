/* The live buffers are copied first, so that every chunk before theirs is in what follows. */
#include "libtrace/snapshot.h"

#include "formats/binary/format.h"
#include "libtrace/kernel.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    PIECE_BYTES = TRACE_CHUNK_MAX_BYTES,
    LIVE_TRIES = 8
};

struct work {
    int trace;
    int copy;
    int held; /* the live buffers' copies, each as a `struct held` and its bytes */
    uint64_t held_bytes;
    long read_error; /* other than the end of a file */
    struct trace_header header;
    struct trace_header later;
    struct trace_live live;
    uint8_t records[PIECE_BYTES];
    uint8_t again[PIECE_BYTES];
};

struct held {
    uint64_t offset;
    uint64_t bytes;
};

static bool read_all(struct work *work, int descriptor, void *data, uint64_t bytes, uint64_t offset)
{
    long error = kernel_read(descriptor, data, bytes, offset);
    if (error && error != -ENODATA && error != -EINVAL)
        work->read_error = error;
    return !error;
}

/* Stops early where the source ends. */
static long transfer(struct work *work, int from, uint64_t from_offset, uint64_t to_offset,
                     uint64_t bytes)
{
    for (uint64_t done = 0; done < bytes;) {
        uint64_t piece = bytes - done < PIECE_BYTES ? bytes - done : PIECE_BYTES;
        long moved = KERNEL(pread64, from, work->again, piece, from_offset + done);
        if (moved <= 0)
            return moved;
        long error = kernel_write(work->copy, work->again, (uint64_t)moved, to_offset + done);
        if (error)
            return error;
        done += (uint64_t)moved;
    }
    return 0;
}

/* Calls that are taken back change a buffer's end, so only what two readings agree on counts. */
static uint32_t steady_bytes(struct work *work, uint64_t records_offset)
{
    uint32_t bytes = 0;
    if (read_all(work, work->trace, work->again, work->live.used_bytes, records_offset))
        while (bytes < work->live.used_bytes && work->again[bytes] == work->records[bytes])
            bytes++;
    return bytes;
}

/* False if the buffer was reused meanwhile. */
static bool read_live(struct work *work, uint64_t offset)
{
    struct trace_live *live = &work->live;
    uint64_t number_offset = offset + offsetof(struct trace_live, chunk.number);
    uint64_t before = 0;
    uint64_t after = 0;
    if (!read_all(work, work->trace, &before, sizeof before, number_offset) ||
        !read_all(work, work->trace, live, sizeof *live, offset) ||
        live->used_bytes > PIECE_BYTES ||
        !read_all(work, work->trace, work->records, live->used_bytes, offset + sizeof *live))
        return false;
    if (work->header.control.min_ticks)
        live->used_bytes = steady_bytes(work, offset + sizeof *live);
    return read_all(work, work->trace, &after, sizeof after, number_offset) && before == after &&
           live->chunk.number == after;
}

static long hold(struct work *work, const void *data, uint64_t bytes)
{
    work->held_bytes += bytes;
    return kernel_write(work->held, data, bytes, work->held_bytes - bytes);
}

static long hold_live_buffers(struct work *work)
{
    long error = 0;
    /* No sound list is longer than this, and a damaged one may be a loop. */
    uint64_t left = work->header.end_offset / TRACE_HEADER_BYTES + 1;
    for (uint64_t offset = work->header.control.last_live; offset && left && !error; left--) {
        int tries = 0;
        work->live.previous_live = 0;
        while (tries < LIVE_TRIES && !read_live(work, offset))
            tries++;
        /* It was reused, so all that it held when the snapshot began is in chunks by now. */
        if (tries == LIVE_TRIES)
            work->live.chunk.number = work->live.used_bytes = 0;
        struct held held = {offset, sizeof work->live + work->live.used_bytes};
        error = hold(work, &held, sizeof held);
        if (!error)
            error = hold(work, &work->live, held.bytes);
        offset = work->live.previous_live;
    }
    return error;
}

static long copy_part(struct work *work, uint64_t offset, uint64_t end_offset)
{
    return offset < end_offset ? transfer(work, work->trace, offset, offset, end_offset - offset)
                               : 0;
}

/* One read is not atomic, and may show a writer's place without its count. */
static void recount_ring_writes(struct work *work)
{
    uint32_t *counts = work->header.control.ring_writes;
    const uint32_t *later = work->later.control.ring_writes;
    if (read_all(work, work->trace, &work->later, sizeof work->later, 0))
        for (size_t step = 0; step < TRACE_RING_STEPS; step++)
            counts[step] =
                (int32_t)later[step] > (int32_t)counts[step] ? later[step] : counts[step];
}

/* Tells readers where the writers can have made holes, if it is only along the ring. A header that
 * is not mapped lags behind them. */
static void note_copied_place(struct work *work)
{
    struct trace_header *header = &work->header;
    struct trace_header *later = &work->later;
    if (header->ring_bytes < TRACE_RING_STEPS || header->segment ||
        header->control.flags & TRACE_CONTROL_SNAPSHOT ||
        !read_all(work, work->trace, later, sizeof *later, 0) ||
        later->control.torn_place != header->control.torn_place ||
        trace_ring_step(header, later->end_offset) != trace_ring_step(header, header->end_offset))
        return;
    /* Blocks may lie past the end offset. */
    header->open_writes += later->end_offset != header->end_offset;
    header->control.copied_place = later->control.ring_place;
    header->control.flags |= TRACE_CONTROL_COPIED_PLACE;
}

static long copy_all(struct work *work)
{
    struct trace_header *header = &work->header;
    if (!read_all(work, work->trace, header, sizeof *header, 0))
        return -EIO;
    long error = hold_live_buffers(work);
    if (error || !read_all(work, work->trace, header, sizeof *header, 0))
        return error ? error : -EIO;
    recount_ring_writes(work);
    /* A ring's oldest chunks come first, since they are the next to be overwritten. */
    uint64_t next = trace_ring_offset(header->control.ring_place);
    uint64_t oldest = next > header->end_offset ? next : header->end_offset;
    error = copy_part(work, oldest, header->ring_bytes);
    if (!error)
        error = copy_part(work, TRACE_HEADER_BYTES, oldest);
    note_copied_place(work);
    struct held held = {0, 0};
    for (uint64_t at = 0; !error && read_all(work, work->held, &held, sizeof held, at);
         at += sizeof held + held.bytes)
        error = transfer(work, work->held, at + sizeof held, held.offset, held.bytes);
    header->control.flags |= TRACE_CONTROL_SNAPSHOT;
    if (!error)
        error = work->read_error;
    return error ? error : kernel_write(work->copy, header, sizeof *header, 0);
}

long snapshot_copy(int trace, int copy)
{
    long memory = KERNEL(mmap, NULL, sizeof(struct work), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory < 0)
        return memory;
    struct work *work = (struct work *)memory;
    work->trace = trace;
    work->copy = copy;
    work->held = (int)KERNEL(memfd_create, "live buffers", MFD_CLOEXEC);
    long error = work->held < 0 ? work->held : copy_all(work);
    KERNEL(close, work->held);
    KERNEL(munmap, work, sizeof *work);
    return error;
}
