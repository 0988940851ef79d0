/* Passes pages to and fro through two queues. */
#include "analyzer/rebuild/conveyor.h"

#include <glib.h>

struct conveyor {
    GAsyncQueue *full, *empty;
    GThread *thread;
    size_t page_bytes;
    int pages_unmade;
    conveyor_work *work;
    void *data;
};

/* Runs until the conveyor itself comes through the queue. */
static void *work_on_pages(void *data)
{
    struct conveyor *conveyor = data;
    for (void *page = NULL; (page = g_async_queue_pop(conveyor->full)) != conveyor;) {
        conveyor->work(conveyor->data, page);
        g_async_queue_push(conveyor->empty, page);
    }
    return NULL;
}

struct conveyor *conveyor_new(const char *name, size_t page_bytes, int most_pages,
                              conveyor_work *work, void *data)
{
    struct conveyor *conveyor = g_new(struct conveyor, 1);
    *conveyor = (struct conveyor){
        .full = g_async_queue_new(),
        .empty = g_async_queue_new_full(g_free),
        .page_bytes = page_bytes,
        .pages_unmade = most_pages,
        .work = work,
        .data = data,
    };
    conveyor->thread = g_thread_new(name, work_on_pages, conveyor);
    return conveyor;
}

void *conveyor_take(struct conveyor *conveyor)
{
    void *page = g_async_queue_try_pop(conveyor->empty);
    if (page)
        return page;
    if (g_atomic_int_get(&conveyor->pages_unmade) <= 0)
        return g_async_queue_pop(conveyor->empty);
    g_atomic_int_add(&conveyor->pages_unmade, -1);
    return g_malloc(conveyor->page_bytes);
}

void conveyor_send(struct conveyor *conveyor, void *page)
{
    g_async_queue_push(conveyor->full, page);
}

void conveyor_finish(struct conveyor *conveyor)
{
    g_async_queue_push(conveyor->full, conveyor);
    g_thread_join(conveyor->thread);
    g_async_queue_unref(conveyor->full);
    g_async_queue_unref(conveyor->empty);
    g_free(conveyor);
}
