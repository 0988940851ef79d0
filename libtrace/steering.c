/* Which threads record when, and the functions of trace.h that decide it. */
#include "libtrace/steering.h"

#include "libtrace/bus.h"
#include "libtrace/chunk.h"
#include "libtrace/control.h"
#include "libtrace/header.h"
#include "libtrace/loss.h"
#include "libtrace/snapshot.h"
#include "libtrace/thread_list.h"
#include "libtrace/upkeep.h"

#include <errno.h>
#include <sys/mman.h>

EXPORTED void trace_start(void);
EXPORTED void trace_stop(void);
EXPORTED void trace_thread_add(pid_t tid);
EXPORTED void trace_thread_remove(pid_t tid);
EXPORTED int trace_snapshot(const char *path);

enum choice {
    CHOICE_NONE,
    CHOICE_ADDED,
    CHOICE_REMOVED,
    CHOICES
};

/* The program's own choices by tid, in pages that are touched only where it made one. Each holds
 * while the list that it amends does. */
static uint32_t *choices;

static uint32_t list_number(void)
{
    return __atomic_load_n(&process.output.header->control.list_number, __ATOMIC_ACQUIRE);
}

static bool is_chosen(const struct thread *thread)
{
    uint32_t number = list_number();
    const uint32_t *table = __atomic_load_n(&choices, __ATOMIC_ACQUIRE);
    uint32_t choice = table ? __atomic_load_n(&table[thread->tid], __ATOMIC_RELAXED) : CHOICE_NONE;
    if (choice != CHOICE_NONE && choice / CHOICES == number)
        return choice % CHOICES == CHOICE_ADDED;
    return number == 0 ||
           thread_items_match(process.output.header->control.thread_lists[number % 2], thread->tid,
                              thread->name);
}

static uint64_t held_within(uint64_t ticks, uint64_t earliest, uint64_t latest)
{
    ticks = ticks > earliest ? ticks : earliest;
    return ticks < latest ? ticks : latest;
}

/* An order holds from when it was given, however long the thread slept before it looked. */
void steering_follow(struct recorder *recorder)
{
    struct thread *thread = recorder->thread;
    if (steering_is_current(thread))
        return;
    struct trace_orders orders = control_orders(process.output.header, &process.orders);
    bool is_paused = trace_orders_pause(&orders);
    if (list_number())
        thread_read_name(thread);
    bool chosen = is_chosen(thread);
    if (!chosen)
        control_set_flag(process.output.header, TRACE_CONTROL_SOME_THREADS);
    uint64_t now = thread->upkeep_ticks;
    uint64_t slept_through = orders.paused_ticks - thread->paused_ticks;
    thread->orders_followed = orders.count;
    thread->paused_ticks = orders.paused_ticks;

    uint64_t when = is_paused ? orders.stopped_ticks : orders.started_ticks;
    if (!is_paused && chosen == recorder->quiet && orders.listed_ticks > when)
        when = orders.listed_ticks;
    thread->upkeep_ticks = held_within(when, thread->created_ticks, now);
    if (!recorder->quiet && thread->next_sequence > 0 && (is_paused || !chosen || slept_through))
        chunk_pause(recorder, slept_through);
    if (is_paused || !chosen)
        recorder->quiet = true;
    else if (recorder->quiet)
        chunk_resume(recorder);
    thread->upkeep_ticks = now;
}

void steering_note_name(void)
{
    if (process.last_image && list_number())
        control_note_threads(process.output.header, &process.orders);
}

void steering_forget_thread(int32_t tid)
{
    uint32_t *table = __atomic_load_n(&choices, __ATOMIC_ACQUIRE);
    if (table && __atomic_load_n(&table[tid], __ATOMIC_RELAXED))
        __atomic_store_n(&table[tid], CHOICE_NONE, __ATOMIC_RELAXED);
}

/* ---- trace.h ---- */

static uint32_t *make_choices(void)
{
    size_t bytes = KERNEL_TID_LIMIT * sizeof *choices;
    uint32_t *table = __atomic_load_n(&choices, __ATOMIC_ACQUIRE);
    if (table)
        return table;
    uint32_t *fresh = kernel_map(NULL, bytes, PROT_READ | PROT_WRITE,
                                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (!fresh || __atomic_compare_exchange_n(&choices, &table, fresh, false, __ATOMIC_ACQ_REL,
                                              __ATOMIC_ACQUIRE))
        return fresh;
    KERNEL(munmap, fresh, bytes);
    return table;
}

/* These functions may be called before any hook. */
static bool may_give_orders(void)
{
    if (process_start() != PROCESS_RECORDING)
        return false;
    if (!thread_local_state.recorder)
        bus_guard_thread();
    return header_is_intact(&process.output);
}

static void choose(pid_t tid, enum choice choice)
{
    if (tid < 0 || tid >= KERNEL_TID_LIMIT || !may_give_orders())
        return;
    uint32_t *table = make_choices();
    if (!table) {
        uint64_t mask = kernel_block_signals();
        loss_of("a choice of threads", -ENOMEM);
        kernel_restore_signals(mask);
        return;
    }
    __atomic_store_n(&table[tid ? tid : KERNEL(gettid)], list_number() * CHOICES + choice,
                     __ATOMIC_RELAXED);
    control_note_threads(process.output.header, &process.orders);
}

void trace_thread_add(pid_t tid)
{
    choose(tid, CHOICE_ADDED);
}

void trace_thread_remove(pid_t tid)
{
    choose(tid, CHOICE_REMOVED);
}

static void pause_process(bool paused)
{
    if (!may_give_orders())
        return;
    control_pause(process.output.header, &process.orders, paused);
    if (thread_local_state.recorder && !steering_is_current(thread_local_state.recorder->thread))
        upkeep_run();
}

void trace_start(void)
{
    pause_process(false);
}

void trace_stop(void)
{
    pause_process(true);
}

int trace_snapshot(const char *path)
{
    struct upkeep upkeep;
    long error = -ENOTSUP;
    if (process_start() == PROCESS_RECORDING && upkeep_begin(&upkeep)) {
        buffer_save_all();
        error = output_descriptor(&process.output);
        if (error >= 0)
            error = snapshot_save((int)error, path);
        upkeep_end(&upkeep, TRACE_GAP_WRITE);
    }
    if (!error)
        return 0;
    errno = (int)-error;
    return -1;
}
