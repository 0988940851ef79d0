/* Threads begin at their first hook. Hooks may run until a thread's very last instruction (in key
 * destructors, in the program's free), so its memory is released only once the kernel has let it
 * go, by the next thread to begin. */
#include "libtrace/thread.h"

#include "libtrace/chunk.h"
#include "libtrace/crash.h"
#include "libtrace/events.h"
#include "libtrace/steering.h"
#include "libtrace/ticks.h"
#include "libtrace/upkeep.h"

#include <errno.h>
#include <sys/prctl.h>

enum {
    LIVING_THREADS_PROBED = 2
};

__thread struct thread_local_state thread_local_state;

static pthread_key_t end_key;
static bool has_end_key;

/* ---- The ring of threads. Under the lock. ---- */

static void ring_remove(struct thread *thread)
{
    thread->previous->next = thread->next;
    thread->next->previous = thread->previous;
    if (process_page.threads == thread)
        process_page.threads = thread->next == thread ? NULL : thread->next;
}

static void ring_add_last(struct thread *thread)
{
    struct thread *first = process_page.threads;
    if (!first)
        first = process_page.threads = thread->previous = thread;
    thread->previous = first->previous;
    thread->next = first;
    thread->previous->next = thread;
    first->previous = thread;
}

/* Threads whose end was seen stand first; the rest get their turn as the ring rotates. */
static struct thread *take_gone_thread(void)
{
    struct thread *gone = NULL;
    process_lock();
    for (int i = 0; i < LIVING_THREADS_PROBED && process_page.threads && !gone; i++) {
        struct thread *thread = process_page.threads;
        if (KERNEL(tgkill, thread->pid, thread->tid, 0) == -ESRCH)
            ring_remove(gone = thread);
        else
            process_page.threads = thread->next;
    }
    process_unlock();
    return gone;
}

/* ---- Beginning. ---- */

void thread_read_name(struct thread *thread)
{
    KERNEL(prctl, PR_GET_NAME, thread->name);
}

static void begin_stream(struct thread *thread, uint32_t image, uint32_t creator_stream,
                         uint64_t ticks)
{
    thread->pid = (int32_t)KERNEL(getpid);
    thread->tid = (int32_t)KERNEL(gettid);
    thread->handle = pthread_self();
    thread->image = image;
    thread->process_image = process_page.image;
    thread->stream = __atomic_add_fetch(&process.output.header->last_stream, 1, __ATOMIC_RELAXED);
    thread->next_sequence = 0;
    thread->creator_stream = creator_stream;
    thread->created_ticks = ticks;
    thread->cpu_ns = 0;
    thread->saves_each_event = false;
    thread->lost_since_ticks = 0;
    thread->orders_followed = 0;
    thread->heard_ticks = ticks;
    thread->heard_stack = trace_thread_stack(thread->stream);
    thread_read_name(thread);
    stack_rename(&thread->own_stack, trace_thread_stack(thread->stream), image, ticks);
}

static void join_ring(struct thread *thread)
{
    process_lock();
    ring_add_last(thread);
    process_unlock();
}

static struct recorder *recorder_of_new_thread(void)
{
    process_lock();
    struct thread *thread = process_page.free_threads;
    if (thread)
        process_page.free_threads = thread->next;
    process_unlock();
    if (!thread)
        thread = process_allocate(sizeof *thread);
    struct recorder *recorder = thread ? thread_spare_recorder(thread) : NULL;
    if (recorder) {
        thread->own_stack.depth = 0;
        thread->own_stack.takeovers = 0;
        thread->own_stack.has_cleanups = false;
        thread_use_recorder(recorder, NULL);
    }
    return recorder;
}

void thread_release_gone(void)
{
    for (struct thread *gone; (gone = take_gone_thread());)
        thread_release(gone);
}

struct recorder *thread_begin(uint64_t ticks)
{
    thread_release_gone();
    struct recorder *recorder = recorder_of_new_thread();
    if (!recorder)
        return NULL;
    struct thread *thread = recorder->thread;
    uint32_t creator = thread_local_state.creator_stream;
    begin_stream(thread, process_page.image, creator,
                 creator ? thread_local_state.created_ticks : ticks);
    thread->watched = false;
    crash_give_signal_stack(&thread->signal_stack);
    join_ring(thread);
    return recorder;
}

struct recorder *thread_begin_in_child(struct recorder *inherited, uint64_t ticks)
{
    struct thread *thread = inherited->thread;
    /* The buffers are still the parent's, and a hook that the fork interrupted may store to one. */
    for (struct recorder *each = thread->recorders; each; each = each->next)
        thread_abandon_buffer(each);
    struct recorder *recorder = inherited->busy ? thread_spare_recorder(thread) : inherited;
    if (!recorder)
        return NULL;
    if (inherited->busy)
        thread_seal_recorder(inherited);
    thread_use_recorder(recorder, inherited);
    struct call_stack *stack = recorder->stack;
    stack->depth = position_depth(recorder->position);
    begin_stream(thread, process_page.image, thread->stream, ticks);
    if (stack != &thread->own_stack)
        stack_rename(stack, stack_new_fiber_id(), thread->image, ticks);
    join_ring(thread);
    return recorder;
}

struct recorder *thread_begin_in_vfork_child(const struct recorder *parent)
{
    struct recorder *recorder = recorder_of_new_thread();
    uint32_t depth = position_depth(parent->position);
    if (!recorder || !thread_use_stack(recorder, recorder->stack, depth))
        return NULL;
    struct thread *thread = recorder->thread;
    arch_copy(recorder->frames, parent->frames, depth * sizeof *parent->frames);
    thread->own_stack.depth = depth;
    thread->watched = true;
    uint32_t image = process_write_image(parent->thread->image, parent->thread->stream);
    begin_stream(thread, image, parent->thread->stream, process_ticks());
    return recorder;
}

/* ---- Ending. ---- */

void thread_release(struct thread *thread)
{
    struct recorder *last = thread->recorder;
    if (last->state != RECORDER_CLOSED && last->buffer)
        last->live->chunk.flags |= TRACE_CHUNK_THREAD_ENDED;
    chunk_retire(last);
    if (last->state != RECORDER_CLOSED)
        thread_abandon_buffer(last);
    for (struct recorder *each = thread->recorders; each; each = each->next) {
        if (each->buffer)
            buffer_hand_on(each->buffer);
        each->buffer = NULL;
        recorder_free(each);
    }
    off_cpu_close(thread);
    counters_close(&thread->counters);
    thread->recorder = NULL;
    steering_forget_thread(thread->tid);
    process_lock();
    thread->next = process_page.free_threads;
    process_page.free_threads = thread;
    process_unlock();
}

void thread_unwind(void *unused)
{
    (void)unused;
    struct draft draft;
    while (thread_local_state.recorder && events_open(&draft)) {
        draft_unwind(&draft, 0);
        if (draft_close(&draft))
            return;
    }
}

static void at_thread_end(void *unused)
{
    thread_unwind(unused);
    struct upkeep upkeep;
    struct recorder *recorder = upkeep_begin(&upkeep);
    if (!recorder)
        return;
    struct thread *thread = recorder->thread;
    if (recorder->buffer)
        thread_describe(thread, &recorder->live->chunk);
    process_lock();
    ring_remove(thread);
    ring_add_last(thread);
    process_page.threads = thread;
    process_unlock();
    upkeep_end(&upkeep, TRACE_GAP_WRITE);
}

/* Destructors run in the order of their keys, so this one comes before the program's. */
void thread_prepare_process(void)
{
    has_end_key = pthread_key_create(&end_key, at_thread_end) == 0;
}

void thread_watch_for_end(struct thread *thread)
{
    if (thread->watched || !has_end_key)
        return;
    thread->watched = true;
    KEEPING_VECTORS(pthread_setspecific(end_key, thread));
}

/* ---- Names. ---- */

void thread_copy_description(const struct thread *thread, struct trace_chunk *chunk)
{
    chunk->cpu_ns = thread->cpu_ns;
    __builtin_memcpy(chunk->name, thread->name, sizeof chunk->name);
}

void thread_describe(struct thread *thread, struct trace_chunk *chunk)
{
    struct recorder *own = thread_local_state.recorder;
    if (own && own->thread == thread) {
        thread_read_name(thread);
        thread->cpu_ns = ticks_system_ns(CLOCK_THREAD_CPUTIME_ID);
    }
    thread_copy_description(thread, chunk);
}

/* From the newest: a handle is reused, and its earlier owner may still be in the ring. */
static struct thread *find(pthread_t handle)
{
    struct thread *first = process_page.threads;
    for (struct thread *thread = first; thread;) {
        thread = thread->previous;
        if (thread->handle == handle && KERNEL(tgkill, thread->pid, thread->tid, 0) != -ESRCH)
            return thread;
        if (thread == first)
            break;
    }
    return NULL;
}

void thread_rename(pthread_t handle, const char *name)
{
    struct recorder *own = thread_local_state.recorder;
    bool is_own =
        own && own->thread->handle == handle && own->thread->process_image == process_page.image;
    /* The lock keeps the thread's buffer from being handed on meanwhile. */
    process_lock();
    struct thread *thread = is_own ? own->thread : find(handle);
    if (thread) {
        for (size_t i = 0; i < sizeof thread->name - 1; i++) {
            thread->name[i] = *name;
            name += *name != '\0';
        }
        const struct buffer *buffer = __atomic_load_n(&thread->recorder->buffer, __ATOMIC_RELAXED);
        if (buffer)
            thread_copy_description(thread, &buffer->live->chunk);
    }
    process_unlock();
    steering_note_name();
}
