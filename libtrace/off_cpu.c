/* Puts a thread's context switches among its records, in order. Each hook looks whether the
 * kernel has added to the ring. */
#include "libtrace/off_cpu.h"

#include "libtrace/chunk.h"
#include "libtrace/loss.h"
#include "libtrace/notes.h"
#include "libtrace/thread.h"
#include "libtrace/ticks.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>

enum {
    /* Rings are locked memory, of which an ordinary user gets about 8 MB. */
    LARGE_RING_BYTES = 256 * 1024,
    SMALL_RING_BYTES = 16 * 1024,
    LARGE_RINGS = 8,
    SWITCH_BYTES = 16, /* a header and a time */
    FULL_MARGIN_BYTES = 4 * SWITCH_BYTES,
};

static uint32_t open_rings;

static size_t page_bytes(void)
{
    size_t bytes;
    KEEPING_VECTORS(bytes = getauxval(AT_PAGESZ));
    return bytes;
}

/* The mapping keeps the event alive, so the program never sees a descriptor. */
static long open_ring(struct switches *switches)
{
    struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .sample_type = PERF_SAMPLE_TIME,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .sample_id_all = 1,
                                    .use_clockid = 1,
                                    .context_switch = 1,
                                    .clockid = CLOCK_MONOTONIC};
    long descriptor = KERNEL(perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0)
        return descriptor;
    size_t page = page_bytes();
    size_t bytes = __atomic_load_n(&open_rings, __ATOMIC_RELAXED) < LARGE_RINGS ? LARGE_RING_BYTES
                                                                                : SMALL_RING_BYTES;
    switches->seen = ticks_pair(process.clock);
    switches->seen_cpu_ns = ticks_system_ns(CLOCK_THREAD_CPUTIME_ID);
    for (bytes = bytes > page ? bytes : page; bytes >= page && !switches->ring; bytes /= 2) {
        switches->pages = (uint32_t)(1 + bytes / page);
        switches->ring =
            kernel_map(NULL, page + bytes, PROT_READ | PROT_WRITE, MAP_SHARED, (int)descriptor, 0);
    }
    KERNEL(close, descriptor);
    __atomic_add_fetch(&open_rings, switches->ring != NULL, __ATOMIC_RELAXED);
    return switches->ring ? 0 : -ENOMEM;
}

struct perf_event_mmap_page *off_cpu_ring_of(const struct thread *thread)
{
    return thread->switches.stream == thread->stream ? thread->switches.ring : NULL;
}

void off_cpu_close(struct thread *thread)
{
    if (!off_cpu_ring_of(thread))
        return;
    KERNEL(munmap, thread->switches.ring, thread->switches.pages * page_bytes());
    thread->switches.ring = NULL;
    __atomic_sub_fetch(&open_rings, 1, __ATOMIC_RELAXED);
}

static bool has_news(const struct thread *thread)
{
    const struct perf_event_mmap_page *ring = off_cpu_ring_of(thread);
    return ring && off_cpu_has_news(ring);
}

bool off_cpu_stamp(struct draft *draft)
{
    const struct recorder *recorder = draft->recorder;
    draft->ticks = process_ticks();
    SIGNAL_FENCE();
    if (draft->losing || !has_news(recorder->thread) || recorder->scratch)
        return true;
    draft->ticks = recorder->last_ticks;
    return false;
}

uint64_t off_cpu_chunk_start(const struct recorder *recorder)
{
    const struct thread *thread = recorder->thread;
    uint64_t seen = thread->switches.seen.ticks;
    if (!off_cpu_ring_of(thread))
        return thread->upkeep_ticks;
    return seen > recorder->last_ticks && seen < thread->upkeep_ticks ? seen : recorder->last_ticks;
}

/* ---- Reading a ring. ---- */

struct walk {
    const struct perf_event_mmap_page *ring;
    uint64_t at, head;
    struct trace_clock_pair from, to;
    bool was_full; /* so the kernel has dropped what came after `head` */
    struct trace_switch found;
    uint64_t found_ns;
    int64_t cpu_left_ns; /* that the switches so far do not account for */
};

static struct walk walk_begin(const struct switches *switches, uint64_t cpu_ns)
{
    struct walk walk = {.ring = switches->ring,
                        .at = switches->ring->data_tail,
                        .from = switches->seen,
                        .found = {switches->seen.ticks, TRACE_STATE_RUNNING},
                        .found_ns = switches->seen.monotonic_ns,
                        .cpu_left_ns = (int64_t)(cpu_ns - switches->seen_cpu_ns)};
    walk.head = __atomic_load_n(&walk.ring->data_head, __ATOMIC_ACQUIRE);
    walk.to = ticks_pair(process.clock);
    walk.was_full = walk.head - walk.at + FULL_MARGIN_BYTES > walk.ring->data_size;
    return walk;
}

static uint64_t word_at(const struct perf_event_mmap_page *ring, uint64_t position)
{
    return *(const uint64_t *)((const char *)ring + ring->data_offset + position % ring->data_size);
}

static uint64_t ticks_at(const struct walk *walk, uint64_t monotonic_ns)
{
    if (monotonic_ns <= walk->from.monotonic_ns || walk->to.ticks <= walk->from.ticks)
        return walk->from.ticks;
    if (monotonic_ns >= walk->to.monotonic_ns)
        return walk->to.ticks;
    return walk->from.ticks + (uint64_t)((unsigned __int128)(walk->to.ticks - walk->from.ticks) *
                                         (monotonic_ns - walk->from.monotonic_ns) /
                                         (walk->to.monotonic_ns - walk->from.monotonic_ns));
}

static bool walk_next(struct walk *walk)
{
    while (walk->at < walk->head) {
        union {
            uint64_t word;
            struct perf_event_header header;
        } record = {word_at(walk->ring, walk->at)};
        walk->at += record.header.size < SWITCH_BYTES ? SWITCH_BYTES : record.header.size;
        if (record.header.type != PERF_RECORD_SWITCH)
            continue;
        uint64_t at_ns = word_at(walk->ring, walk->at - sizeof(uint64_t));
        if (walk->found.state == TRACE_STATE_RUNNING)
            walk->cpu_left_ns -= (int64_t)(at_ns - walk->found_ns);
        walk->found_ns = at_ns;
        walk->found.ticks = ticks_at(walk, at_ns);
        walk->found.state = TRACE_STATE_RUNNING;
        if (record.header.misc & PERF_RECORD_MISC_SWITCH_OUT)
            walk->found.state = record.header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT
                                    ? TRACE_STATE_PREEMPTED
                                    : TRACE_STATE_BLOCKED;
        return true;
    }
    if (!walk->was_full || walk->found.state == TRACE_STATE_WORKED)
        return false;
    if (walk->found.state != TRACE_STATE_UNKNOWN) {
        walk->found.state = TRACE_STATE_UNKNOWN;
        return true;
    }
    uint64_t worked_ns = walk->cpu_left_ns > 0 ? (uint64_t)walk->cpu_left_ns : 0;
    uint64_t from_ns = walk->to.monotonic_ns - worked_ns;
    walk->found = (struct trace_switch){
        ticks_at(walk, from_ns > walk->found_ns ? from_ns : walk->found_ns), TRACE_STATE_WORKED};
    return true;
}

/* ---- Recording. ---- */

static void put_state(struct recorder *recorder, uint64_t state, uint64_t ticks)
{
    struct thread *thread = recorder->thread;
    if (recorder->state != RECORDER_OPEN)
        return;
    /* The gap of this upkeep is cut in pieces, so that a switch within it keeps its time. */
    if (ticks > thread->upkeep_ticks)
        chunk_put_gap(recorder, TRACE_GAP_WRITE, thread->upkeep_ticks, ticks);
    struct draft draft;
    draft_begin(&draft, recorder);
    draft_escape(&draft, TRACE_ESCAPE_STATE, ticks, &state, 1);
    draft_commit(&draft);
    thread->switches.state = (enum trace_state)state;
    thread->switches.stated_chunk = recorder->live->chunk.number;
    chunk_make_room(recorder);
}

static void begin_thread(struct recorder *recorder)
{
    static bool told;
    struct thread *thread = recorder->thread;
    thread->switches = (struct switches){.stream = thread->stream, .state = TRACE_STATE_RUNNING};
    /* A vfork child is gone before anyone could read its ring. */
    long error = thread->image == thread->process_image ? open_ring(&thread->switches) : 0;
    if (error)
        notes_put_unmeasured(recorder, &told, "time off the CPU", error);
    /* Opening the system's first event blocks for milliseconds, which must not count as running. */
    if (thread->switches.ring)
        put_state(recorder, TRACE_STATE_RUNNING, thread->switches.seen.ticks);
}

void off_cpu_record(struct recorder *recorder)
{
    struct switches *switches = &recorder->thread->switches;
    if (!process.settings.off_cpu || recorder->state != RECORDER_OPEN || recorder->quiet)
        return;
    if (switches->stream != recorder->thread->stream)
        begin_thread(recorder);
    if (!switches->ring)
        return;
    if (switches->stated_chunk != recorder->live->chunk.number)
        put_state(recorder, switches->state, 0);
    if (!has_news(recorder->thread))
        return;
    struct trace_clock_pair before = ticks_pair(process.clock);
    uint64_t cpu_ns = ticks_system_ns(CLOCK_THREAD_CPUTIME_ID);
    struct walk walk = walk_begin(switches, cpu_ns);
    while (walk_next(&walk))
        put_state(recorder, walk.found.state, walk.found.ticks);
    __atomic_store_n(&switches->ring->data_tail, walk.head, __ATOMIC_RELEASE);
    switches->seen = before;
    switches->seen_cpu_ns = cpu_ns;
    if (switches->state != TRACE_STATE_RUNNING)
        put_state(recorder, TRACE_STATE_RUNNING, recorder->thread->upkeep_ticks);
}

void off_cpu_record_before(struct recorder *recorder, uint64_t ticks)
{
    if (!has_news(recorder->thread))
        return;
    struct walk walk =
        walk_begin(&recorder->thread->switches, ticks_system_ns(CLOCK_THREAD_CPUTIME_ID));
    while (walk_next(&walk) && walk.found.ticks < ticks)
        put_state(recorder, walk.found.state, walk.found.ticks);
}

/* ---- The end of the process. ---- */

/* The id that pthread_getcpuclockid gives; it would need the thread's memory to be there still. */
static clockid_t cpu_clock_of(int32_t tid)
{
    enum {
        THREAD_SCHEDULER_CLOCK = 6,
        CLOCK_KIND_BITS = 3
    };
    return (clockid_t)(~(uint32_t)tid << CLOCK_KIND_BITS | THREAD_SCHEDULER_CLOCK);
}

static void write_thread(const struct thread *thread)
{
    static struct trace_switch left[LARGE_RING_BYTES / SWITCH_BYTES + 3];
    struct trace_thread head = {.stream = thread->stream,
                                .cpu_ns = ticks_system_ns(cpu_clock_of(thread->tid))};
    size_t count = 0;
    if (off_cpu_ring_of(thread)) {
        struct walk walk = walk_begin(&thread->switches, head.cpu_ns);
        while (count + 1 < sizeof left / sizeof *left && walk_next(&walk))
            left[count++] = walk.found;
        if (!head.cpu_ns)
            left[count++] = (struct trace_switch){.state = TRACE_STATE_NONE};
    }
    struct output_block block = {TRACE_BLOCK_THREAD, sizeof head, &head, left,
                                 count * sizeof *left};
    loss_of("the end of a thread", output_append(&process.output, block));
}

void off_cpu_write_threads(int32_t pid)
{
    process_lock();
    const struct thread *first = process_page.threads;
    for (const struct thread *thread = first; thread && thread->pid == pid;) {
        write_thread(thread);
        thread = thread->next == first ? NULL : thread->next;
    }
    process_unlock();
}
