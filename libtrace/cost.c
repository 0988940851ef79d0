/* Times a burst of empty calls through the real hooks, into a scratch recorder. */
#include "libtrace/cost.h"

#include "libtrace/hooks.h"
#include "libtrace/recorder.h"
#include "libtrace/ticks.h"

enum {
    WARMING_CALLS = 16,
    TIMED_CALLS = 176, /* a few microseconds, against two milliseconds for the chunk */
    SLOTS = 8,
    FRAMES = 3,
    CALL_BYTES = 3 + 2 * TRACE_VARINT_MAX_BYTES, /* at most */
};

static struct {
    struct recorder recorder;
    struct frame frames[FRAMES];
    struct slot_table table;
    struct slot slots[SLOTS_ENTRIES(SLOTS)];
    uint32_t filled_slots[SLOTS];
    struct trace_live live;
    uint8_t records[(WARMING_CALLS + TIMED_CALLS) * CALL_BYTES + RECORDER_SLACK_BYTES];
} scratch;

static bool is_measured;

/* Called through pointers, as a program calls them through its PLT. */
static void (*volatile enter_hook)(void *, void *) = libtrace_enter;
static void (*volatile exit_hook)(void *, void *) = libtrace_exit;

static __attribute__((noinline)) void empty_call(void)
{
    enter_hook((void *)empty_call, __builtin_return_address(0));
    exit_hook((void *)empty_call, __builtin_return_address(0));
    __asm__ volatile("");
}

static void reset(const struct recorder *own)
{
    struct recorder *recorder = &scratch.recorder;
    scratch.frames[0].state = FRAME_FLOOR;
    scratch.table = (struct slot_table){scratch.slots, SLOTS - 1, 0, scratch.filled_slots};
    for (int i = 0; i < SLOTS; i++)
        scratch.slots[i].site.hook_return = 0;
    recorder->busy = 0; /* A fork may have caught another thread in here. */
    recorder->position = 0;
    recorder->gate = RECORDER_GATE_CLOSED;
    recorder->last_ticks = process_ticks();
    recorder->limit_bytes = sizeof scratch.records;
    recorder->live = &scratch.live;
    recorder->slot_table = &scratch.table;
    recorder->slots = scratch.slots;
    recorder->slot_mask = SLOTS - 1;
    recorder->slot_count = 0;
    recorder->frames = scratch.frames + 1;
    recorder->frame_capacity = FRAMES - 1;
    recorder->state = RECORDER_OPEN;
    recorder->scratch = true;
    recorder->thread = own->thread;
}

/* Returns the ticks, or -1 for a long form: something interrupted that call. */
static int read_event(const uint8_t **at)
{
    uint8_t first = *(*at)++;
    if (first >= TRACE_LONG_LEAVE)
        while (*(*at)++ & 0x80)
            continue;
    *at += first & TRACE_ENTER_BIT;
    return first < TRACE_LONG_LEAVE ? first >> 1 : -1;
}

static void add_up(struct trace_chunk *chunk)
{
    const uint8_t *at = scratch.records;
    const uint8_t *end = at + position_offset(scratch.recorder.position);
    chunk->cost_calls = chunk->cost_inside_ticks = chunk->cost_outside_ticks = 0;
    for (int call = 0; at < end; call++) {
        int outside = read_event(&at);
        int inside = read_event(&at);
        if (call >= WARMING_CALLS && outside >= 0 && inside >= 0) {
            chunk->cost_calls++;
            chunk->cost_inside_ticks += (uint32_t)inside;
            chunk->cost_outside_ticks += (uint32_t)outside;
        }
    }
}

void cost_measure(struct trace_chunk *chunk)
{
    if (__atomic_exchange_n(&process_page.timing_hooks, true, __ATOMIC_ACQUIRE))
        return;
    struct recorder *own = thread_local_state.recorder;
    void (*volatile call)(void) =
        kernel_vectors == ARCH_VECTORS_FREE ? empty_call : arch_empty_pg_call;
    reset(own);
    thread_local_state.recorder = &scratch.recorder;
    for (int i = 0; i < WARMING_CALLS; i++)
        call();
    uint64_t began = ticks_now(process.clock);
    for (int i = 0; i < TIMED_CALLS; i++)
        call();
    uint64_t ticks = ticks_now(process.clock) - began;
    thread_local_state.recorder = own;
    add_up(chunk);
    /* The records cannot time so short a burst, nor tell the two parts apart. */
    if (process_gate_is_sampled(process_gate())) {
        chunk->cost_calls = TIMED_CALLS;
        chunk->cost_inside_ticks = chunk->cost_outside_ticks = (uint32_t)(ticks / 2);
    }
    __atomic_store_n(&is_measured, true, __ATOMIC_RELAXED);
    __atomic_store_n(&process_page.timing_hooks, false, __ATOMIC_RELEASE);
}

bool cost_is_measured(void)
{
    return __atomic_load_n(&is_measured, __ATOMIC_RELAXED);
}
