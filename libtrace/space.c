/* A plain file grows at its end offset. In a ring only what must stay goes there, from the start
 * of the file up to its middle; the rest goes round in what lies above. */
#include "libtrace/space.h"

#include "libtrace/kernel.h"
#include "libtrace/ticks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/statfs.h>

enum {
    /* Larger blocks stop short of the limit, so that how the run ended can still be told. */
    SMALL_BLOCK_BYTES = 1024,
    KEPT_FOR_SMALL_BYTES = 8 * 1024,
    /* The lesser of these is left free on the disk. */
    DISK_LEFT_BYTES = 256 << 20,
    DISK_LEFT_PARTS = 20,
    WAIT_NS = 1000000,
    MOST_WAITS = 2000,
};

static bool would_fill_disk(int descriptor, uint64_t bytes)
{
    struct statfs disk;
    disk.f_blocks = disk.f_bavail = disk.f_frsize = 0;
    if (bytes <= SMALL_BLOCK_BYTES || KERNEL(fstatfs, descriptor, &disk) < 0 || disk.f_blocks == 0)
        return false;
    uint64_t left = disk.f_blocks * (uint64_t)disk.f_frsize / DISK_LEFT_PARTS;
    return disk.f_bavail * (uint64_t)disk.f_frsize <
           bytes + (left < DISK_LEFT_BYTES ? left : DISK_LEFT_BYTES);
}

static int64_t reserve_at_end(struct trace_header *header, uint64_t bytes, uint64_t limit)
{
    uint64_t system_limit = kernel_soft_limit(RLIMIT_FSIZE);
    uint64_t offset = __atomic_load_n(&header->end_offset, __ATOMIC_RELAXED);
    do {
        if (offset + bytes > system_limit)
            return -EFBIG;
        if (offset + bytes > limit)
            return header->ring_bytes ? -TRACE_LOSS_RING : -TRACE_LOSS_MAX_SIZE;
    } while (!__atomic_compare_exchange_n(&header->end_offset, &offset, offset + bytes, true,
                                          __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
    return (int64_t)offset;
}

/* ---- The ring ---- */

/* In range even if the file is truncated or overwritten at this moment. */
static uint64_t step_of(const struct trace_header *header, uint64_t offset)
{
    uint64_t step_bytes = __atomic_load_n(&header->ring_bytes, __ATOMIC_RELAXED) / TRACE_RING_STEPS;
    return step_bytes ? ((offset - 1) / step_bytes + 1) % TRACE_RING_STEPS : 0;
}

static uint64_t floor_step(const struct trace_header *header)
{
    return step_of(header, __atomic_load_n(&header->end_offset, __ATOMIC_SEQ_CST));
}

static uint64_t ring_place(const struct trace_header *header)
{
    return __atomic_load_n(&header->control.ring_place, __ATOMIC_SEQ_CST);
}

/* So that a reader does not take what this leaves unreadable for damage. */
static void note_tear(struct trace_header *header)
{
    __atomic_store_n(&header->control.torn_place, ring_place(header), __ATOMIC_SEQ_CST);
}

/* While it writes in the ring, a thread locks a byte of its own. Death lets go of that. */
static void mark_writer(int descriptor, short lock)
{
    struct flock byte = {.l_type = lock, .l_start = KERNEL(gettid), .l_len = 1};
    KERNEL(fcntl, descriptor, F_SETLK, &byte);
}

/* This kind of query also sees the locks of the caller's own process. */
static bool has_living_writer(int descriptor)
{
    struct flock bytes = {.l_type = F_WRLCK, .l_start = 1};
    return KERNEL(fcntl, descriptor, F_OFD_GETLK, &bytes) < 0 || bytes.l_type != F_UNLCK;
}

/* A write that began under a lower floor could land on what is put there now. One whose process
 * is dead never will, and one that takes this long is given up. */
static void await_lower_writes(struct trace_header *header, int descriptor)
{
    const struct timespec pause = {0, WAIT_NS};
    for (uint64_t step = 0, floor = floor_step(header); step < floor; step++) {
        int32_t *writes = (int32_t *)&header->control.ring_writes[step];
        for (int waits = 0; __atomic_load_n(writes, __ATOMIC_SEQ_CST) > 0; waits++) {
            if (waits < MOST_WAITS && has_living_writer(descriptor)) {
                KERNEL(nanosleep, &pause, NULL);
            } else if (__atomic_load_n(writes, __ATOMIC_SEQ_CST) > 0) {
                note_tear(header);
                __atomic_store_n(writes, 0, __ATOMIC_SEQ_CST);
            }
        }
    }
}

static uint64_t enter_ring(struct trace_header *header)
{
    for (;;) {
        uint64_t step = floor_step(header);
        __atomic_add_fetch(&header->control.ring_writes[step], 1, __ATOMIC_SEQ_CST);
        if (step == floor_step(header))
            return step;
        __atomic_sub_fetch(&header->control.ring_writes[step], 1, __ATOMIC_SEQ_CST);
    }
}

static void note_size(struct trace_control *control, uint32_t bytes)
{
    uint32_t largest = __atomic_load_n(&control->largest_ring_block_bytes, __ATOMIC_RELAXED);
    while (largest < bytes &&
           !__atomic_compare_exchange_n(&control->largest_ring_block_bytes, &largest, bytes, true,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        continue;
}

static struct space reserve_in_ring(struct trace_header *header, int descriptor, uint64_t bytes)
{
    struct trace_control *control = &header->control;
    if (bytes > header->ring_bytes / 2)
        return (struct space){.offset = -TRACE_LOSS_RING, .bytes = bytes};
    note_size(control, (uint32_t)bytes);
    mark_writer(descriptor, F_RDLCK);
    uint64_t step = enter_ring(header);
    uint64_t floor = step * trace_ring_step_bytes(header);
    uint64_t found = ring_place(header);
    uint64_t place;
    do {
        uint64_t offset = trace_ring_offset(found);
        place = found;
        if (offset + bytes > header->ring_bytes)
            place += floor - offset + (UINT64_C(1) << TRACE_RING_OFFSET_BITS);
        else if (offset < floor)
            place += floor - offset;
    } while (!__atomic_compare_exchange_n(&control->ring_place, &found, place + bytes, true,
                                          __ATOMIC_SEQ_CST, __ATOMIC_RELAXED));
    if (trace_ring_laps(found, place)) {
        control->lap_end_offset = trace_ring_offset(found);
        control->previous_lap_ticks = control->lap_ticks;
        control->lap_ticks = ticks_now(header->clock);
    }
    return (struct space){(int64_t)trace_ring_offset(place), bytes, &control->ring_writes[step],
                          place};
}

/* The others do not wait for a writer that is held up, and may come round to its place. */
static bool was_overtaken(const struct trace_header *header, struct space space)
{
    uint64_t now = ring_place(header);
    uint16_t laps = trace_ring_laps(space.ring_place, now);
    return laps > 1 || (laps == 1 && trace_ring_offset(now) > (uint64_t)space.offset);
}

/* What stays for good may take the place of calls of any age. */
static void note_displacement(struct trace_header *header, uint64_t offset, uint64_t bytes)
{
    uint64_t place = ring_place(header);
    if (place && step_of(header, offset) != step_of(header, offset + bytes))
        header->control.displaced_lap = trace_ring_laps(0, place) + 1U;
}

static void claim_from_ring(struct trace_header *header, int descriptor, uint64_t offset,
                            uint64_t bytes)
{
    /* The process may die in the wait, and the ring's first block may come during it. */
    note_displacement(header, offset, bytes);
    await_lower_writes(header, descriptor);
    note_displacement(header, offset, bytes);
}

/* How far into a ring a block of this kind may stay for good. */
static uint64_t staying_limit(const struct trace_header *header, enum trace_block_kind kind)
{
    switch (kind) {
    case TRACE_BLOCK_LIVE:
    case TRACE_BLOCK_MODULE:
    case TRACE_BLOCK_SYMBOLS:
    case TRACE_BLOCK_FILTER:
        return header->ring_bytes / 2;
    case TRACE_BLOCK_IMAGE:
    case TRACE_BLOCK_END:
    case TRACE_BLOCK_THREAD:
    case TRACE_BLOCK_TESTS:
        return header->ring_bytes / 4;
    default:
        return 0;
    }
}

static struct space reserve(struct trace_header *header, int descriptor, enum trace_block_kind kind,
                            uint64_t bytes)
{
    uint64_t limit = header->control.max_bytes;
    if (header->ring_bytes)
        limit = staying_limit(header, kind);
    else if (bytes > SMALL_BLOCK_BYTES)
        limit -= KEPT_FOR_SMALL_BYTES;
    int64_t offset = reserve_at_end(header, bytes, limit);
    if (offset == -TRACE_LOSS_RING && kind != TRACE_BLOCK_LIVE && kind != TRACE_BLOCK_FILTER &&
        kind != TRACE_BLOCK_SYMBOLS)
        return reserve_in_ring(header, descriptor, bytes);
    if (offset >= 0 && header->ring_bytes)
        claim_from_ring(header, descriptor, (uint64_t)offset, bytes);
    return (struct space){.offset = offset, .bytes = bytes};
}

struct space space_reserve(struct trace_header *header, int descriptor, enum trace_block_kind kind,
                           uint64_t bytes)
{
    bool grows = !header->control.lap_ticks;
    if (grows && would_fill_disk(descriptor, bytes))
        return (struct space){.offset = -TRACE_LOSS_DISK, .bytes = bytes};
    __atomic_add_fetch(&header->open_writes, 1, __ATOMIC_SEQ_CST);
    struct space space = reserve(header, descriptor, kind, bytes);
    if (space.offset < 0 || space.ring_writes)
        __atomic_sub_fetch(&header->open_writes, 1, __ATOMIC_SEQ_CST);
    return space;
}

void space_finish(struct trace_header *header, int descriptor, struct space space,
                  uint64_t written_bytes)
{
    uint64_t end = (uint64_t)space.offset + space.bytes;
    if (space.ring_writes && (written_bytes < space.bytes || was_overtaken(header, space)))
        note_tear(header);
    if (space.ring_writes) {
        __atomic_sub_fetch(space.ring_writes, 1, __ATOMIC_SEQ_CST);
        mark_writer(descriptor, F_UNLCK);
    } else if (written_bytes == space.bytes ||
               (written_bytes == 0 &&
                __atomic_compare_exchange_n(&header->end_offset, &end, (uint64_t)space.offset,
                                            false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))) {
        __atomic_sub_fetch(&header->open_writes, 1, __ATOMIC_SEQ_CST);
    }
}
