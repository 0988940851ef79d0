/* The way into the slow path. It starts the runtime if need be, and holds back the calls of
 * ifunc resolvers and .preinit_array, which run (in one thread) before libc has started. */
#include "libtrace/slow.h"

#include "libtrace/events.h"

#include <errno.h>

enum {
    EARLY_EVENTS = 4096
};

static struct early_event {
    struct site site; /* of a leave, only the function: some address in it */
    uintptr_t key;    /* of an enter, the stack pointer */
    enum frame_key by;
} early_events[EARLY_EVENTS];
static size_t early_count;
static uint64_t early_lost_calls;

void slow_replay_early(void)
{
    size_t count = __atomic_exchange_n(&early_count, 0, __ATOMIC_RELAXED);
    for (const struct early_event *event = early_events; event < early_events + count; event++) {
        struct site site = event->site;
        if (site.hook_return)
            events_enter(site.function, site.call_return, site.hook_return, event->key);
        else
            events_leave(event->by, event->key, site.function, NULL);
    }
    struct draft draft;
    if (count == EARLY_EVENTS && draft_open(&draft)) {
        draft_unwind(&draft, 0);
        draft_close(&draft);
        process.output.header->lost_errno = ENOBUFS;
        process_count_lost(early_lost_calls);
    }
}

/* Returns whether the event can be recorded now; otherwise it is kept or counted if need be. */
static __attribute__((noinline)) bool start_for(struct early_event event)
{
    enum process_status status = process_start();
    bool is_enter = event.site.hook_return != 0;
    if (status == PROCESS_RECORDING)
        slow_replay_early();
    else if (status == PROCESS_OUT_OF_MEMORY)
        process_count_lost(is_enter);
    else if (status == PROCESS_NEW && early_count < EARLY_EVENTS)
        early_events[early_count++] = event;
    else if (status == PROCESS_NEW)
        early_lost_calls += is_enter;
    return status == PROCESS_RECORDING;
}

void slow_enter(uintptr_t function, uintptr_t call_return, uintptr_t hook_return,
                uintptr_t stack_pointer)
{
    if (process_is_recording() ||
        (process.status != PROCESS_OFF &&
         start_for((struct early_event){
             {function, call_return, hook_return}, stack_pointer, BY_FUNCTION})))
        events_enter(function, call_return, hook_return, stack_pointer);
}

void slow_leave(enum frame_key by, uintptr_t key, uintptr_t address, const struct tail_call *tail)
{
    if (process_is_recording() || (process.status != PROCESS_OFF &&
                                   start_for((struct early_event){{address, 0, 0}, key, by})))
        events_leave(by, key, address, tail);
}
