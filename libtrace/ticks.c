/* Chooses the clock and reads pairs of it and monotonic time. */
#include "libtrace/ticks.h"

#include "libtrace/kernel.h"
#include "libtrace/line.h"

enum {
    PAIR_TRIES = 3,
    RATE_SPAN_NS = 1000000
};

enum trace_clock ticks_best_clock(void)
{
#ifdef ARCH_CLOCK_SOURCE
    /* The kernel takes a counter that it finds unstable off this list. */
    char names[256] = " ";
    long length =
        kernel_read_file("/sys/devices/system/clocksource/clocksource0/available_clocksource",
                         names + 1, sizeof names - 2);
    for (long i = 0; i < length; i++)
        if (line_after(names + i, " " ARCH_CLOCK_SOURCE " "))
            return TRACE_CLOCK_CYCLES;
    return TRACE_CLOCK_MONOTONIC;
#else
    return TRACE_CLOCK_CYCLES;
#endif
}

uint64_t ticks_system_ns(clockid_t clock)
{
    struct timespec now = {0, 0};
    KERNEL(clock_gettime, clock, &now);
    return ticks_timespec_ns(now);
}

struct trace_clock_pair ticks_pair(enum trace_clock clock)
{
    if (clock == TRACE_CLOCK_MONOTONIC) {
        uint64_t now = ticks_system_ns(CLOCK_MONOTONIC);
        return (struct trace_clock_pair){now, now};
    }
    /* The narrowest bracket is the one that nothing interrupted. */
    struct trace_clock_pair best = {0, 0};
    uint64_t narrowest = UINT64_MAX;
    for (int i = 0; i < PAIR_TRIES; i++) {
        uint64_t before = arch_ticks();
        uint64_t now = ticks_system_ns(CLOCK_MONOTONIC);
        uint64_t width = arch_ticks() - before;
        if (width <= narrowest) {
            narrowest = width;
            best = (struct trace_clock_pair){before + width / 2, now};
        }
    }
    return best;
}

uint64_t ticks_now(enum trace_clock clock)
{
    return clock == TRACE_CLOCK_CYCLES ? arch_ticks() : ticks_system_ns(CLOCK_MONOTONIC);
}

uint64_t ticks_from_ns(enum trace_clock clock, uint64_t duration_ns)
{
    const struct timespec pause = {0, RATE_SPAN_NS};
    struct trace_clock_pair first = ticks_pair(clock);
    uint64_t span_ns = 0;
    uint64_t span_ticks = 0;
    while (span_ns < RATE_SPAN_NS) {
        KERNEL(nanosleep, &pause, NULL);
        struct trace_clock_pair last = ticks_pair(clock);
        span_ns = last.monotonic_ns - first.monotonic_ns;
        span_ticks = last.ticks - first.ticks;
    }
    return duration_ns / span_ns * span_ticks + duration_ns % span_ns * span_ticks / span_ns;
}
