/* Wraps the calls that create and name threads. */
#include "libtrace/real.h"
#include "libtrace/thread.h"

#include <stdarg.h>

#ifdef __GLIBC__
/* The form of pthread_cleanup_push that needs neither setjmp nor an unwinder of our own. */
void _pthread_cleanup_push(struct _pthread_cleanup_buffer *buffer, void (*routine)(void *),
                           void *argument);
void _pthread_cleanup_pop(struct _pthread_cleanup_buffer *buffer, int execute);
#else
#define _pthread_cleanup_buffer __ptcb /* musl has no other form */
#endif

/* What a new thread needs from its creator. */
struct creation {
    void *(*routine)(void *);
    void *argument;
    uint32_t creator_stream;
    bool blocks_bus;
    uint64_t ticks;
    struct creation *next_free;
};

static struct creation *take_creation(void)
{
    uint64_t mask = kernel_block_signals();
    process_lock();
    struct creation *creation = process_page.free_creations;
    if (creation)
        process_page.free_creations = creation->next_free;
    process_unlock();
    if (!creation)
        creation = process_allocate(sizeof *creation);
    kernel_restore_signals(mask);
    return creation;
}

static void free_creation(struct creation *creation)
{
    uint64_t mask = kernel_block_signals();
    process_lock();
    creation->next_free = process_page.free_creations;
    process_page.free_creations = creation;
    process_unlock();
    kernel_restore_signals(mask);
}

static void *run_thread(void *argument)
{
    struct creation creation = *(struct creation *)argument;
    thread_local_state.blocks_bus = creation.blocks_bus;
    free_creation(argument);
    thread_local_state.created_ticks = creation.ticks;
    thread_local_state.creator_stream = creation.creator_stream;
    struct _pthread_cleanup_buffer cleanup;
    /* After pthread_exit or a cancellation, this runs before the thread_local destructors. */
    _pthread_cleanup_push(&cleanup, thread_unwind, NULL);
    void *result = creation.routine(creation.argument);
    _pthread_cleanup_pop(&cleanup, 0);
    return result;
}

WRAPPER(int, pthread_create, pthread_t *handle, const pthread_attr_t *attributes,
        void *(*routine)(void *), void *argument)
{
    const struct recorder *creator = process_is_recording() ? thread_local_state.recorder : NULL;
    struct creation *creation = creator ? take_creation() : NULL;
    if (!creation)
        return REAL(pthread_create)(handle, attributes, routine, argument);
    *creation = (struct creation){
        routine,         argument, creator->thread->stream, thread_local_state.blocks_bus,
        process_ticks(), NULL};
    int error = REAL(pthread_create)(handle, attributes, run_thread, creation);
    if (error)
        free_creation(creation);
    return error;
}

/* A thread that is killed, or still runs at exit, gets no other chance to tell its name. */
static void note_name(pthread_t handle, const char *name)
{
    if (!process_is_recording())
        return;
    uint64_t mask = kernel_block_signals();
    thread_rename(handle, name);
    kernel_restore_signals(mask);
}

WRAPPER(int, pthread_setname_np, pthread_t handle, const char *name)
{
    int error = REAL(pthread_setname_np)(handle, name);
    if (!error)
        note_name(handle, name);
    return error;
}

WRAPPER(int, prctl, int option, ...)
{
    va_list list;
    va_start(list, option);
    unsigned long arguments[4];
    for (int i = 0; i < 4; i++)
        arguments[i] = va_arg(list, unsigned long);
    va_end(list);
    int result = REAL(prctl)(option, arguments[0], arguments[1], arguments[2], arguments[3]);
    if (result == 0 && option == PR_SET_NAME)
        note_name(pthread_self(), (const char *)arguments[0]);
    return result;
}
