/* Where the file cannot be mapped, copies private buffers to their live blocks. */
#include "libtrace/buffer.h"

#include "libtrace/header.h"
#include "libtrace/loss.h"

/* Its thread may be running. The head goes last, and only if it is still the records' own. Under
 * the lock. */
static long save(struct buffer *buffer, int descriptor)
{
    const struct trace_live *live = buffer->live;
    uint64_t number = __atomic_load_n(&live->chunk.number, __ATOMIC_ACQUIRE);
    uint32_t bytes = __atomic_load_n(&live->used_bytes, __ATOMIC_ACQUIRE);
    struct trace_live head;
    arch_copy(&head, live, sizeof head);
    head.used_bytes = number ? bytes : 0;
    uint32_t kept = number == buffer->saved_chunk && !process.min_ticks ? buffer->saved_bytes : 0;
    long error = 0;
    if (head.used_bytes > kept)
        error = kernel_write(descriptor, (const char *)(live + 1) + kept, head.used_bytes - kept,
                             buffer->unmapped_offset + sizeof head + kept);
    if (error)
        return error;
    __atomic_thread_fence(__ATOMIC_ACQUIRE);
    head.chunk.number =
        number == __atomic_load_n(&live->chunk.number, __ATOMIC_RELAXED) ? number : 0;
    buffer->saved_chunk = head.chunk.number;
    buffer->saved_bytes = head.used_bytes;
    return kernel_write(descriptor, &head, sizeof head, buffer->unmapped_offset);
}

/* From `first` back to the one that was made after `end`. */
static void save_each(struct buffer *first, const struct buffer *end)
{
    int descriptor = output_descriptor(&process.output);
    long error = descriptor;
    process_lock();
    for (struct buffer *buffer = first; buffer != end && error >= 0; buffer = buffer->made_before)
        if (buffer->unmapped_offset && buffer->image == process_page.image)
            error = save(buffer, descriptor);
    process_unlock();
    loss_of("a thread's last calls", error < 0 ? error : header_save(&process.output, descriptor));
}

void buffer_save(struct buffer *buffer)
{
    if (buffer && buffer->unmapped_offset)
        save_each(buffer, buffer->made_before);
}

void buffer_save_all(void)
{
    if (process.output.is_unmapped && process.last_image)
        save_each(buffer_last_made(), NULL);
}
