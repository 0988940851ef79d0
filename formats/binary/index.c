/* Builds a trace's index, and keeps its list of damage. listing.c fills it, and loading.c reads
 * its chunks. */
#include "formats/binary/index.h"

#include "formats/binary/listing.h"
#include "formats/unnamed_file.h"
#include "libtrace/snapshot.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

void index_note_damage(struct trace_index *index, uint64_t offset, uint64_t size_bytes,
                       const char *what)
{
    /* Sorted by offset, and mostly noted in that order. */
    size_t low = 0;
    for (size_t high = index->damages->len; low < high;) {
        size_t middle = (low + high) / 2;
        uint64_t there = g_array_index(index->damages, struct damage, middle).offset;
        if (there == offset)
            return;
        if (there < offset)
            low = middle + 1;
        else
            high = middle;
    }
    struct damage damage = {offset, size_bytes, what};
    g_array_insert_val(index->damages, (guint)low, damage);
}

void index_note_damaged_block(struct trace_index *index, uint64_t offset, const char *what)
{
    struct block block;
    bool is_there = block_read(&index->file, offset, &block);
    index_note_damage(index, offset, is_there ? block_end_offset(&block) - offset : 0, what);
}

static int compare_chunks(const void *left_entry, const void *right_entry)
{
    const struct chunk_entry *left = left_entry;
    const struct chunk_entry *right = right_entry;
    uint32_t keys[][2] = {{left->image, right->image},
                          {left->stream, right->stream},
                          {left->sequence, right->sequence},
                          {left->copy, right->copy}};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i][0] != keys[i][1])
            return keys[i][0] < keys[i][1] ? -1 : 1;
    return 0;
}

/* A ring is overwritten, and calls are taken back, faster than they could be read. */
static bool read_own_snapshot(struct trace_index *index, GError **error)
{
    struct block_file *file = &index->file;
    const char *path = g_get_tmp_dir();
    int copy = unnamed_file_open(path, S_IRUSR | S_IWUSR);
    if (copy < 0)
        return error_system(error, path, "hold a copy of the running trace");
    long cause = snapshot_copy(file->descriptor, copy);
    close(file->descriptor);
    file->descriptor = copy;
    file->is_growing = false;
    index->is_own_snapshot = true;
    errno = (int)-cause;
    return cause ? error_system(error, path, "hold a copy of the running trace")
                 : block_file_look(file, error);
}

bool index_build(struct trace_index *index, GError **error)
{
    struct block_file *file = &index->file;
    index->chunks = g_array_new(false, false, sizeof(struct chunk_entry));
    index->descriptions = g_array_new(false, false, sizeof(uint64_t));
    index->damages = g_array_new(false, false, sizeof(struct damage));
    index->live_copies = g_ptr_array_new_with_free_func(g_free);
    if (!block_file_look(file, error))
        return false;
    if (file->is_growing && (file->header.ring_bytes || file->header.control.min_ticks) &&
        !read_own_snapshot(index, error))
        return false;

    g_autoptr(Timing) timing = timing_new();
    if (file->header_is_sound)
        timing_add_pair(timing, file->header.start, true);
    else
        index_note_damage(index, 0, TRACE_HEADER_BYTES, "the header fails its checksum");
    if (file->is_growing) {
        listing_copy_live_buffers(index, timing);
        if (!block_file_look(file, error))
            return false;
    }
    listing_add_blocks(index, timing);
    if (index->refusal) {
        g_propagate_error(error, g_steal_pointer(&index->refusal));
        return false;
    }
    g_array_sort(index->chunks, compare_chunks);

    index->start_ticks = file->header_is_sound ? file->header.start.ticks : timing_start(timing);
    index->scale =
        timing_scale(timing, file->header_is_sound && file->header.clock == TRACE_CLOCK_MONOTONIC);
    index->hook_cost = timing_hook_cost(timing, &index->scale);
    return true;
}

void index_clear(struct trace_index *index)
{
    g_array_unref(index->chunks);
    g_array_unref(index->descriptions);
    g_array_unref(index->damages);
    g_ptr_array_unref(index->live_copies);
    g_clear_error(&index->refusal);
}

uint64_t index_ticks(const struct trace_index *index, uint64_t clock_ticks)
{
    if (clock_ticks < index->start_ticks)
        return 0;
    return MIN(clock_ticks - index->start_ticks, index->scale.max_ticks);
}

int64_t index_ns(const struct trace_index *index, uint64_t clock_ticks)
{
    return tick_scale_ns(&index->scale, index_ticks(index, clock_ticks));
}
