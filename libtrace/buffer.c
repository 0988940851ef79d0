/* Makes live buffers and hands them from thread to thread. */
#include "libtrace/buffer.h"

#include "libtrace/control.h"
#include "libtrace/ticks.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>

enum {
    BUFFER_BYTES_PER_SLOT = 64,
    SMALLEST_PAGE_BYTES = 4096,
    /* With --min-time, a slot that falls out of the table is all that fills a buffer. */
    MIN_TIME_BYTES_PER_SLOT = 16,
    FILE_PARTS = 32,      /* no buffer takes more of a ring or a size limit than one of these */
    FLOOR_ROOM_PARTS = 8, /* nor of the room under the floor of a ring that is not yet full */
    OWNERS_PROBED = 16,
    LARGEST_BYTES = 4096 << 2 * (BUFFER_SIZES - 1),
};

static struct buffer *last_made;

static struct buffer *allocate(uint32_t size)
{
    uint32_t places =
        buffer_bytes(size) / (process.min_ticks ? MIN_TIME_BYTES_PER_SLOT : BUFFER_BYTES_PER_SLOT);
    uint32_t entries = SLOTS_ENTRIES(places);
    struct slot *memory = process_allocate(entries * sizeof(struct slot) + sizeof(struct buffer) +
                                           places / 2 * sizeof(uint32_t));
    if (!memory)
        return NULL;
    struct buffer *buffer = (struct buffer *)(memory + entries);
    buffer->size = size;
    buffer->capacity_bytes = buffer_bytes(size) - (uint32_t)sizeof(struct trace_live);
    buffer->slots = (struct slot_table){
        .entries = memory, .mask = places - 1, .filled_entries = (uint32_t *)(buffer + 1)};
    return buffer;
}

/* `body` is the offset of a live block's body, or 0 for memory that the file does not see. */
static struct buffer *map(uint32_t size, uint64_t body)
{
    uint32_t bytes = buffer_bytes(size);
    bool is_shared = body && !process.output.is_unmapped;
    size_t lead_bytes = is_shared ? body % ARCH_PAGE_BYTES : 0;
    char *mapping = is_shared
                        ? kernel_map(NULL, lead_bytes + bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                                     output_descriptor(&process.output), body - lead_bytes)
                        : kernel_map_private(bytes);
    struct buffer *buffer = mapping ? allocate(size) : NULL;
    if (!buffer)
        return NULL;
    buffer->mapping = mapping;
    buffer->mapping_bytes = lead_bytes + bytes;
    buffer->live = (struct trace_live *)(mapping + lead_bytes);
    buffer->unmapped_offset = is_shared ? 0 : body;
    buffer->image = process_page.image;
    buffer->made_before = __atomic_load_n(&last_made, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&last_made, &buffer->made_before, buffer, true,
                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        continue;
    buffer->live->records_offset = sizeof(struct trace_live);
    return buffer;
}

/* ---- In a ring, the buffers of dead processes are used again. ---- */

/* A pid means something only within its namespace. 0 if that is not known. */
static uint64_t own_name(void)
{
    struct stat status;
    status.st_ino = 0;
    if (KERNEL(newfstatat, AT_FDCWD, "/proc/self/ns/pid", &status, 0) < 0)
        return 0;
    return (uint64_t)status.st_ino << 32 | (uint32_t)process_page.pid;
}

/* Its last chunk goes into the ring first. */
static struct buffer *adopt(uint32_t size, uint64_t body, uint64_t owner, uint64_t own)
{
    struct buffer *buffer = map(size, body);
    if (!buffer)
        return NULL;
    struct trace_live *live = buffer->live;
    if (!__atomic_compare_exchange_n(&live->owner, &owner, own, false, __ATOMIC_SEQ_CST,
                                     __ATOMIC_RELAXED)) {
        buffer_abandon(buffer);
        return NULL;
    }
    uint32_t used_bytes = __atomic_load_n(&live->used_bytes, __ATOMIC_RELAXED);
    bool is_free = !live->chunk.number || (used_bytes <= buffer->capacity_bytes &&
                                           buffer_write_chunk(live, used_bytes) >= 0);
    return is_free ? buffer : NULL;
}

static struct buffer *find_ownerless(uint32_t size, uint64_t own)
{
    struct trace_control *control = &process.output.header->control;
    struct {
        struct trace_block block;
        struct trace_live live;
    } found;
    found.block.body_bytes = found.live.previous_live = found.live.owner = 0;
    for (int i = 0; i < OWNERS_PROBED; i++) {
        uint64_t body = __atomic_load_n(&control->probed_live, __ATOMIC_RELAXED);
        if (!body)
            body = __atomic_load_n(&control->last_live, __ATOMIC_ACQUIRE);
        if (!body || KERNEL(pread64, output_descriptor(&process.output), &found, sizeof found,
                            body - sizeof found.block) != sizeof found)
            return NULL;
        __atomic_store_n(&control->probed_live, found.live.previous_live, __ATOMIC_RELAXED);
        uint64_t owner = found.live.owner;
        if (found.block.body_bytes == buffer_bytes(size) && owner >> 32 == own >> 32 &&
            KERNEL(kill, (uint32_t)owner, 0) == -ESRCH)
            return adopt(size, body, owner, own);
    }
    return NULL;
}

/* ---- New ones. ---- */

static void enlist(struct trace_live *live, uint64_t body)
{
    uint64_t *last = &process.output.header->control.last_live;
    uint64_t previous = __atomic_load_n(last, __ATOMIC_RELAXED);
    do
        live->previous_live = previous;
    while (!__atomic_compare_exchange_n(last, &previous, body, true, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED));
}

static struct buffer *create(uint32_t size, long *error)
{
    /* Writing the block out gets it disk space; a store to a hole could raise SIGBUS. */
    static char zeros[LARGEST_BYTES];
    struct trace_header *header = process.output.header;
    uint64_t own = header->ring_bytes && !process.output.is_unmapped ? own_name() : 0;
    struct buffer *buffer = own ? find_ownerless(size, own) : NULL;
    if (buffer)
        return buffer;
    uint32_t bytes = buffer_bytes(size);
    int64_t offset = output_append(
        &process.output,
        (struct output_block){.kind = TRACE_BLOCK_LIVE, .body = zeros, .body_bytes = bytes});
    *error = offset < 0 ? offset : -ENOMEM;
    if (offset == -TRACE_LOSS_RING) {
        control_set_flag(header, TRACE_CONTROL_UNSHARED);
        return map(size, 0);
    }
    uint64_t body = (uint64_t)offset + sizeof(struct trace_block);
    if (offset < 0 || !(buffer = map(size, body)))
        return NULL;
    /* The page faults then fall in the gap, and not in some call. */
    volatile char *touched = (char *)buffer->live;
    for (uint32_t at = 0; at < bytes; at += SMALLEST_PAGE_BYTES)
        touched[at] = 0;
    touched[bytes - 1] = 0;
    buffer->live->owner = own;
    enlist(buffer->live, body);
    buffer_save(buffer);
    return buffer;
}

/* The size is read once, by the caller: a file that is overwritten now could make it 0. */
static uint64_t most_bytes_in_ring(const struct trace_header *header, uint64_t ring_bytes)
{
    uint64_t end_offset = __atomic_load_n(&header->end_offset, __ATOMIC_RELAXED);
    /* Half of the room that a ring has for live buffers is kept for the smallest. */
    if (end_offset >= ring_bytes / 4)
        return 0;
    if (!header->control.ring_place || header->control.lap_ticks)
        return ring_bytes / FILE_PARTS;
    /* Until the ring is full, no call is given up for a larger buffer. */
    uint64_t step_bytes = ring_bytes / TRACE_RING_STEPS;
    return (step_bytes - 1 - (end_offset - 1) % step_bytes) / FLOOR_ROOM_PARTS;
}

uint32_t buffer_allowed_size(uint32_t size)
{
    const struct trace_header *header = process.output.header;
    uint64_t ring_bytes = __atomic_load_n(&header->ring_bytes, __ATOMIC_RELAXED);
    uint64_t most_bytes = ring_bytes >= TRACE_RING_STEPS ? most_bytes_in_ring(header, ring_bytes)
                                                         : header->control.max_bytes / FILE_PARTS;
    /* A ring is overwritten a chunk at a time, and a kill loses a buffer that is not mapped. */
    uint32_t largest =
        header->ring_bytes || process.output.is_unmapped ? BUFFER_BUSY_SIZE : BUFFER_SIZES - 1;
    while (size > largest || (size > 0 && buffer_bytes(size) > most_bytes))
        size--;
    return size;
}

int64_t buffer_write_chunk(struct trace_live *live, uint32_t used_bytes)
{
    live->chunk.pair = ticks_pair(process.clock);
    int64_t offset = output_append(&process.output, (struct output_block){
                                                        .kind = TRACE_BLOCK_CHUNK,
                                                        .head = &live->chunk,
                                                        .head_bytes = sizeof live->chunk,
                                                        .body = live + 1,
                                                        .body_bytes = used_bytes,
                                                    });
    if (offset >= 0)
        __atomic_store_n(&live->chunk.number, 0, __ATOMIC_SEQ_CST);
    return offset;
}

struct buffer *buffer_take(uint32_t size, long *error)
{
    struct buffer *buffer = NULL;
    process_lock();
    for (uint32_t larger = size; larger < BUFFER_SIZES && !buffer; larger++) {
        buffer = process_page.free_buffers[larger];
        if (buffer)
            process_page.free_buffers[larger] = buffer->next_free;
    }
    process_unlock();
    return buffer ? buffer : create(size, error);
}

void buffer_hand_on(struct buffer *buffer)
{
    buffer_save(buffer);
    process_lock();
    buffer->next_free = process_page.free_buffers[buffer->size];
    process_page.free_buffers[buffer->size] = buffer;
    process_unlock();
}

void buffer_abandon(struct buffer *buffer)
{
    buffer_save(buffer);
    __atomic_store_n(&buffer->unmapped_offset, 0, __ATOMIC_RELAXED);
    kernel_blank(buffer->mapping, buffer->mapping_bytes);
}

/* ---- All of them. ---- */

struct buffer *buffer_last_made(void)
{
    return __atomic_load_n(&last_made, __ATOMIC_ACQUIRE);
}

bool buffer_any_holds(const void *address)
{
    const struct buffer *buffer = buffer_last_made();
    while (buffer && (uintptr_t)address - (uintptr_t)buffer->mapping >= buffer->mapping_bytes)
        buffer = buffer->made_before;
    return buffer != NULL;
}

bool buffer_abandon_all(void)
{
    const struct buffer *buffer = buffer_last_made();
    while (buffer && kernel_blank(buffer->mapping, buffer->mapping_bytes))
        buffer = buffer->made_before;
    return buffer == NULL;
}
