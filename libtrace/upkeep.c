/* Begins and ends upkeep, and takes over from a hook that a signal interrupted. */
#include "libtrace/upkeep.h"

#include "libtrace/bus.h"
#include "libtrace/chunk.h"
#include "libtrace/draft.h"
#include "libtrace/loss.h"
#include "libtrace/modules.h"
#include "libtrace/steering.h"

enum {
    UPKEEP_STACK_BYTES = 1536
};

/* A stack overflow with signals blocked would kill the program past its own handler, so it is
 * made to strike here. Only reads: on an alternate stack there may be no guard page. */
static __attribute__((noinline)) void probe_stack(void)
{
    size_t bytes = UPKEEP_STACK_BYTES;
    if (kernel_vectors != ARCH_VECTORS_FREE)
        bytes += ARCH_VECTOR_BYTES;
    char *room = __builtin_alloca(bytes);
    __asm__ volatile("" : "+r"(room) : : "memory");
    __asm__ volatile("" : : "r"(*(volatile const char *)(room + bytes / 2)));
    __asm__ volatile("" : : "r"(*(volatile const char *)room));
}

static struct recorder *take_over(struct recorder *old)
{
    struct recorder *spare = thread_spare_recorder(old->thread);
    if (!spare)
        return NULL;
    chunk_retire(old);
    if (old->state != RECORDER_CLOSED)
        thread_abandon_buffer(old);
    thread_seal_recorder(old);
    thread_use_recorder(spare, old);
    return spare;
}

static struct recorder *prepare(uint64_t began)
{
    struct recorder *recorder = thread_local_state.recorder;
    process_begin_image(recorder ? recorder->thread->stream : 0);
    if (began < process_page.start_ticks)
        began = process_page.start_ticks;
    if (!recorder)
        recorder = thread_begin(began);
    else if (recorder->thread->process_image != process_page.image)
        recorder = thread_begin_in_child(recorder, began);
    if (!recorder)
        return NULL;
    recorder->thread->upkeep_ticks = began > recorder->last_ticks ? began : recorder->last_ticks;
    if (recorder->busy)
        recorder = take_over(recorder);
    if (!recorder ||
        !thread_use_stack(recorder, recorder->stack, position_depth(recorder->position)))
        return NULL;
    steering_follow(recorder);
    chunk_make_room(recorder);
    off_cpu_record(recorder);
    return recorder;
}

struct recorder *upkeep_begin(struct upkeep *upkeep)
{
    if (!process_is_recording())
        return NULL;
    if (!thread_local_state.recorder) {
        probe_stack();
        bus_guard_thread();
    }
    uint64_t began = process_ticks();
    probe_stack();
    upkeep->signal_mask = kernel_block_signals();
    loss_check_file();
    struct recorder *recorder = process_is_recording() ? prepare(began) : NULL;
    if (!recorder)
        kernel_restore_signals(upkeep->signal_mask);
    return recorder;
}

void upkeep_end(struct upkeep *upkeep, enum trace_gap cause)
{
    struct recorder *recorder = thread_local_state.recorder;
    if (recorder->state == RECORDER_OPEN) {
        chunk_make_room(recorder);
        loss_record(recorder);
        buffer_save(recorder->buffer);
        off_cpu_record(recorder);
        chunk_put_gap(recorder, cause, recorder->thread->upkeep_ticks, process_ticks());
    }
    loss_check_file();
    recorder->gate = RECORDER_GATE_CLOSED;
    thread_watch_for_end(recorder->thread);
    kernel_restore_signals(upkeep->signal_mask);
}

void upkeep_describe_site(struct site site)
{
    struct upkeep upkeep;
    if (upkeep_begin(&upkeep)) {
        modules_describe_site(site);
        upkeep_end(&upkeep, TRACE_GAP_SYMBOLS);
    }
}

void upkeep_run(void)
{
    struct upkeep upkeep;
    if (upkeep_begin(&upkeep))
        upkeep_end(&upkeep, TRACE_GAP_WRITE);
}
