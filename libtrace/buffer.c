/* Makes live buffers, hands them from thread to thread, and fills their slot tables. */
#include "libtrace/buffer.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    BUFFER_BYTES_PER_SLOT = 64,
    SMALLEST_PAGE_BYTES = 4096,
    LARGEST_BYTES = 4096 << 2 * (BUFFER_SIZES - 1),
};

void slots_clear(struct slot_table *slots)
{
    for (uint32_t i = 0; i < slots->filled; i++)
        slots->entries[slots->filled_entries[i]].site.hook_return = 0;
    slots->filled = 0;
}

struct slot *slots_insert(struct slot_table *slots, struct site site, uint32_t number)
{
    if (slots->filled > slots->mask / 2)
        slots_clear(slots);
    struct slot *slot = slots_probe(slots->entries, slots->mask, site);
    /* Listed first, in case a signal handler jumps away from here. */
    slots->filled_entries[slots->filled] = (uint16_t)(slot - slots->entries);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    slots->filled++;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    slot->site = site;
    slot->code = (uint16_t)trace_slot_code(number);
    slot->code_bytes = number < TRACE_SHORT_SLOTS ? 1 : 2;
    return slot;
}

static struct buffer *allocate(uint32_t size)
{
    uint32_t entries = buffer_bytes(size) / BUFFER_BYTES_PER_SLOT;
    struct slot *memory = process_allocate(entries * sizeof(struct slot) + sizeof(struct buffer) +
                                           entries / 2 * sizeof(uint16_t));
    if (!memory)
        return NULL;
    struct buffer *buffer = (struct buffer *)(memory + entries);
    buffer->size = size;
    buffer->capacity_bytes = buffer_bytes(size) - (uint32_t)sizeof(struct trace_live);
    buffer->slots = (struct slot_table){
        .entries = memory, .mask = entries - 1, .filled_entries = (uint16_t *)(buffer + 1)};
    return buffer;
}

static struct buffer *create(uint32_t size, long *error)
{
    /* Writing the block out gets it disk space; a store to a hole could raise SIGBUS. */
    static char zeros[LARGEST_BYTES];
    uint32_t bytes = buffer_bytes(size);
    int64_t offset = output_append(
        &process.output,
        (struct output_block){.kind = TRACE_BLOCK_LIVE, .body = zeros, .body_bytes = bytes});
    *error = offset < 0 ? offset : -ENOMEM;
    if (offset < 0)
        return NULL;
    uint64_t body = (uint64_t)offset + sizeof(struct trace_block);
    size_t lead_bytes = body % ARCH_PAGE_BYTES;
    char *mapping = kernel_map(NULL, lead_bytes + bytes, PROT_READ | PROT_WRITE, MAP_SHARED,
                               output_descriptor(&process.output), body - lead_bytes);
    struct buffer *buffer = mapping ? allocate(size) : NULL;
    if (!buffer)
        return NULL;
    buffer->mapping = mapping;
    buffer->mapping_bytes = lead_bytes + bytes;
    buffer->live = (struct trace_live *)(mapping + lead_bytes);
    /* The page faults then fall in the gap, and not in some call. */
    volatile char *touched = mapping + lead_bytes;
    for (uint32_t at = 0; at < bytes; at += SMALLEST_PAGE_BYTES)
        touched[at] = 0;
    touched[bytes - 1] = 0;
    buffer->live->records_offset = sizeof(struct trace_live);
    return buffer;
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
    process_lock();
    buffer->next_free = process_page.free_buffers[buffer->size];
    process_page.free_buffers[buffer->size] = buffer;
    process_unlock();
}

void buffer_abandon(struct buffer *buffer)
{
    kernel_map(buffer->mapping, buffer->mapping_bytes, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}
