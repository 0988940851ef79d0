/* Starts and stops recording, and changes the list of threads. */
#include "libtrace/control.h"

#include "libtrace/kernel.h"
#include "libtrace/line.h"
#include "libtrace/ticks.h"

#define LOAD(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)

static uint64_t later(uint64_t one, uint64_t other)
{
    return one > other ? one : other;
}

struct trace_orders control_orders(const struct trace_header *header,
                                   const struct trace_orders *own)
{
    const struct trace_orders *shared = &header->control.orders;
    /* The count is read first and raised last, so an order that is half seen is looked at again. */
    struct trace_orders orders;
    orders.count = LOAD(shared->count) + LOAD(own->count);
    orders.started_ticks = later(LOAD(shared->started_ticks), LOAD(own->started_ticks));
    orders.stopped_ticks = later(LOAD(shared->stopped_ticks), LOAD(own->stopped_ticks));
    orders.listed_ticks = later(LOAD(shared->listed_ticks), LOAD(own->listed_ticks));
    orders.paused_ticks = LOAD(shared->paused_ticks) + LOAD(own->paused_ticks);
    return orders;
}

static void announce(struct trace_header *header, struct trace_orders *own)
{
    __atomic_add_fetch(&own->count, 1, __ATOMIC_SEQ_CST);
    control_change_gate(header);
}

void control_pause(struct trace_header *header, struct trace_orders *own, bool paused)
{
    struct trace_orders before = control_orders(header, own);
    bool was_paused = trace_orders_pause(&before);
    /* An order to the whole run is never idle: some process may have given itself the other. */
    if (paused == was_paused && own != &header->control.orders)
        return;
    uint64_t now =
        later(ticks_now(header->clock), later(before.started_ticks, before.stopped_ticks) + 1);
    if (was_paused)
        __atomic_add_fetch(&own->paused_ticks, now - before.stopped_ticks, __ATOMIC_RELEASE);
    if (paused)
        control_set_flag(header, TRACE_CONTROL_PAUSED);
    __atomic_store_n(paused ? &own->stopped_ticks : &own->started_ticks, now, __ATOMIC_RELEASE);
    announce(header, own);
}

void control_note_threads(struct trace_header *header, struct trace_orders *own)
{
    __atomic_store_n(&own->listed_ticks, ticks_now(header->clock), __ATOMIC_RELEASE);
    announce(header, own);
}

void control_set_threads(struct trace_header *header, const char *list)
{
    struct trace_control *control = &header->control;
    uint32_t number = LOAD(control->list_number) + 1;
    arch_copy(control->thread_lists[number % 2], list, line_length(list) + 1);
    __atomic_store_n(&control->list_number, number, __ATOMIC_RELEASE);
    control_note_threads(header, &control->orders);
}
