/* GLib is not built with ThreadSanitizer, which so cannot see the order that its queues and
 * pools give. The linker puts these around their functions. An item's address is its token. */
#include <glib.h>
#include <sanitizer/tsan_interface.h>

/* NOLINTBEGIN(*reserved-identifier,cert-dcl*): the linker's names */
#define WRAPPER(name) __typeof__(name) __real_##name, __wrap_##name

WRAPPER(g_async_queue_push);
WRAPPER(g_async_queue_pop);
WRAPPER(g_async_queue_try_pop);
WRAPPER(g_thread_pool_new);
WRAPPER(g_thread_pool_push);

static GFunc pool_work; /* there is one pool at a time */

static void *taken(void *item)
{
    if (item)
        __tsan_acquire(item);
    return item;
}

static void take_and_work(void *item, void *data)
{
    pool_work(taken(item), data);
}

void __wrap_g_async_queue_push(GAsyncQueue *queue, void *item)
{
    __tsan_release(item);
    __real_g_async_queue_push(queue, item);
}

void *__wrap_g_async_queue_pop(GAsyncQueue *queue)
{
    return taken(__real_g_async_queue_pop(queue));
}

void *__wrap_g_async_queue_try_pop(GAsyncQueue *queue)
{
    return taken(__real_g_async_queue_try_pop(queue));
}

GThreadPool *__wrap_g_thread_pool_new(GFunc work, void *data, int threads, gboolean is_exclusive,
                                      GError **error)
{
    pool_work = work;
    return __real_g_thread_pool_new(take_and_work, data, threads, is_exclusive, error);
}

gboolean __wrap_g_thread_pool_push(GThreadPool *pool, void *item, GError **error)
{
    __tsan_release(item);
    return __real_g_thread_pool_push(pool, item, error);
}
/* NOLINTEND(*reserved-identifier,cert-dcl*) */
