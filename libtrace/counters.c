/* Reads a thread's counters. One that cannot be read says so once, and gives no reading. */
#include "libtrace/counters.h"

#include "libtrace/name_lists.h"
#include "libtrace/notes.h"
#include "libtrace/thread.h"
#include "libtrace/ticks.h"
#include "libtrace/upkeep.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>

enum origin {
    FROM_CLOCK,
    FROM_USAGE,
    FROM_KERNEL,
    FROM_PROCESSOR
};

enum usage_part {
    USAGE_MINOR = 1,
    USAGE_MAJOR = 2,
    USAGE_SWITCHES = 4
};

static const struct counter {
    enum origin origin;
    unsigned which;
} known[] = {
#define COUNTER(name, origin, which) {origin, which},
#include "libtrace/counters.def"
};

_Static_assert(sizeof known / sizeof *known <= MOST_COUNTERS, "each has its descriptor");

/* The program may have closed the descriptor, and opened a file of its own in its place. */
static bool is_ours(const struct counters *counters, unsigned place)
{
    uint64_t id = 0;
    return KERNEL(ioctl, counters->descriptors[place], PERF_EVENT_IOC_ID, &id) == 0 &&
           id == counters->ids[place];
}

void counters_close(struct counters *counters)
{
    for (unsigned place = 0; place < MOST_COUNTERS; place++)
        if (counters->opened >> place & 1 && is_ours(counters, place))
            KERNEL(close, counters->descriptors[place]);
    counters->opened = counters->failed = 0;
}

static long open_event(struct counters *counters, unsigned place)
{
    bool is_hardware = known[place].origin == FROM_PROCESSOR;
    /* A pinned event counts all the time or fails; any other may be given only a share of it. */
    struct perf_event_attr event = {.type = is_hardware ? PERF_TYPE_HARDWARE : PERF_TYPE_SOFTWARE,
                                    .size = sizeof event,
                                    .config = known[place].which,
                                    .pinned = 1,
                                    .exclude_kernel = is_hardware,
                                    .exclude_hv = 1};
    long descriptor = KERNEL(perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0)
        return descriptor;
    counters->descriptors[place] = output_move_high((int)descriptor);
    counters->opened |= 1U << place;
    return KERNEL(ioctl, counters->descriptors[place], PERF_EVENT_IOC_ID, &counters->ids[place]);
}

static int64_t read_usage(unsigned parts)
{
    struct rusage usage = {0};
    long error = KERNEL(getrusage, RUSAGE_THREAD, &usage);
    return error ? error
                 : (parts & USAGE_MINOR ? usage.ru_minflt : 0) +
                       (parts & USAGE_MAJOR ? usage.ru_majflt : 0) +
                       (parts & USAGE_SWITCHES ? usage.ru_nvcsw + usage.ru_nivcsw : 0);
}

/* The count, or minus an error number. */
static int64_t read_counter(struct counters *counters, unsigned place)
{
    if (known[place].origin == FROM_CLOCK)
        return (int64_t)ticks_system_ns(CLOCK_THREAD_CPUTIME_ID);
    if (known[place].origin == FROM_USAGE)
        return read_usage(known[place].which);
    long error = counters->opened >> place & 1 ? 0 : open_event(counters, place);
    if (error || !is_ours(counters, place))
        return error ? error : -EBADF;
    int64_t count = -EBUSY; /* An event that has lost its counter reads as the end of a file. */
    long result = KERNEL(read, counters->descriptors[place], &count, sizeof count);
    return result < 0 ? result : count;
}

/* Returns the set of those that were read. */
static uint32_t read_all(struct recorder *recorder, int64_t *readings)
{
    static bool told[MOST_COUNTERS];
    struct counters *counters = &recorder->thread->counters;
    if (counters->stream != recorder->thread->stream)
        counters_close(counters);
    counters->stream = recorder->thread->stream;
    for (uint32_t rest = process.settings.counters & ~counters->failed; rest; rest &= rest - 1) {
        unsigned place = (unsigned)__builtin_ctz(rest);
        readings[place] = read_counter(counters, place);
        if (readings[place] < 0) {
            counters->failed |= 1U << place;
            notes_put_unmeasured(recorder, &told[place], name_lists_counters[place],
                                 readings[place]);
        }
    }
    return process.settings.counters & ~counters->failed;
}

void counters_record_probe(enum trace_note kind, const char *name)
{
    struct upkeep upkeep;
    struct recorder *recorder = upkeep_begin(&upkeep);
    if (!recorder)
        return;
    int64_t readings[MOST_COUNTERS] = {0};
    uint32_t read = read_all(recorder, readings);
    /* Signals stay blocked, so that no handler's probe comes between these notes. */
    uint64_t mask = upkeep.signal_mask;
    upkeep.signal_mask = ~SIGNAL_BIT(SIGBUS);
    upkeep_end(&upkeep, TRACE_GAP_WRITE);
    for (unsigned place = 0; place < MOST_COUNTERS; place++)
        if (read >> place & 1)
            notes_record(TRACE_NOTE_READING, name_lists_counters[place], readings[place]);
    notes_record(kind, name, 0);
    kernel_restore_signals(mask);
}
