/* Reads an imported file through a window, and keeps its threads' times. */
#include "formats/import/importer.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

/* Small enough to stay in the cache; the rest of the window is touched only by a long line. */
enum {
    READ_BYTES = 128 << 10
};

static char *window_new(const struct source *source)
{
    return g_malloc(MIN(source->total_bytes, IMPORTER_WINDOW_BYTES) + 1);
}

bool importer_init(struct importer *importer, const char *path, int descriptor,
                   struct catalog *catalog, GError **error)
{
    *importer = (struct importer){
        .source = {.path = path,
                   .catalog = catalog,
                   .start_realtime_ns = UNKNOWN,
                   .may_underflow = true},
        .descriptor = descriptor,
        .threads = g_ptr_array_new_with_free_func(g_free),
    };
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return error_system(error, path, "read");
    uint64_t size_bytes = (uint64_t)status.st_size;
    importer->source.total_bytes = size_bytes;
    importer->window = window_new(&importer->source);

    /* These formats have no run id. One made of the size and both ends survives a move. */
    importer->run_id = size_bytes;
    const uint64_t offsets[] = {size_bytes - MIN(size_bytes, READ_BYTES), 0};
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++) {
        GError *problem = NULL;
        importer_rewind(importer);
        importer->source.done_bytes = offsets[i];
        if (!importer_refill(importer, &problem) && problem) {
            g_propagate_error(error, problem);
            return false;
        }
        importer->run_id =
            XXH3_64bits_withSeed(importer->at, importer_available(importer), importer->run_id);
    }
    return true;
}

void importer_clear(struct importer *importer)
{
    close(importer->descriptor);
    g_free(importer->window);
    g_ptr_array_unref(importer->threads);
}

void importer_rewind(struct importer *importer)
{
    importer->source.done_bytes = 0;
    importer->at = importer->end = importer->window;
    *importer->end = '\0';
    importer->next_to_end = 0;
    for (guint i = 0; i < importer->threads->len; i++) {
        struct imported_thread *thread = importer->threads->pdata[i];
        thread->last_ns = UNKNOWN;
        thread->ended = false;
    }
}

bool importer_refill(struct importer *importer, GError **error)
{
    struct source *source = &importer->source;
    size_t kept_bytes = importer_available(importer);
    importer->at = memmove(importer->window, importer->at, kept_bytes + 1);
    importer->end = importer->at + kept_bytes;

    /* Never past the size first seen, so that two readings of a growing file agree. */
    size_t wanted_bytes = MIN(MAX(READ_BYTES, kept_bytes), IMPORTER_WINDOW_BYTES - kept_bytes);
    wanted_bytes = MIN(wanted_bytes, source->total_bytes - source->done_bytes);
    ssize_t got_bytes = TEMP_FAILURE_RETRY(
        pread(importer->descriptor, importer->end, wanted_bytes, (off_t)source->done_bytes));
    if (got_bytes < 0)
        return error_system(error, source->path, "read");
    if (got_bytes == 0 && wanted_bytes > 0)
        return error_fail(error, "%s: it shrank while it was being read; try again", source->path);
    source->done_bytes += (uint64_t)got_bytes;
    importer->end += got_bytes;
    *importer->end = '\0';
    return got_bytes > 0;
}

char *importer_look_ahead(const struct importer *importer, uint64_t offset, struct importer *ahead)
{
    *ahead = *importer;
    ahead->source.done_bytes = offset;
    ahead->at = ahead->end = ahead->window = window_new(&importer->source);
    *ahead->end = '\0';
    return ahead->window;
}

struct process *importer_process(struct importer *importer, uint32_t number)
{
    return catalog_add_process(importer->source.catalog, importer->run_id, number);
}

void *importer_add_thread(struct importer *importer, const struct process *process,
                          size_t size_bytes)
{
    struct imported_thread *thread = g_malloc0(size_bytes);
    thread->thread =
        catalog_add_thread(importer->source.catalog, process->id, importer->threads->len);
    thread->last_ns = UNKNOWN;
    g_ptr_array_add(importer->threads, thread);
    return thread;
}

bool importer_end_next_thread(struct importer *importer, struct event *event)
{
    while (importer->next_to_end < importer->threads->len) {
        struct imported_thread *thread = importer->threads->pdata[importer->next_to_end++];
        if (thread->ended)
            continue;
        const struct process *process =
            catalog_process(importer->source.catalog, thread->thread->process);
        *event = (struct event){.kind = EVENT_END,
                                .thread = thread->thread->id,
                                .at_ns = MAX(MAX(process->end_ns, thread->last_ns), 0),
                                .ended = ENDED_UNFINISHED};
        return true;
    }
    return false;
}

const struct site *importer_site(struct importer *importer, const struct function *function)
{
    return catalog_add_site(importer->source.catalog, function->id, NOWHERE, NOWHERE);
}
