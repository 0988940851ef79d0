/* Works out the length of a tick and the cost of the hooks. */
#include "formats/binary/timing.h"

#include "formats/source.h"

#include <math.h>

/* In the fixed-point form that the length of a tick is worked out in. */
#define ONE_NS ((uint64_t)1 << 32)

enum {
    MAX_NS_PER_TICK = 1 << 20,
    /* Pairs are good to some tens of nanoseconds, so this far apart they give five digits. */
    AMPLE_SPAN_NS = 5000000,
};

struct span {
    struct trace_clock_pair first;
    struct trace_clock_pair last;
};

enum part {
    INSIDE,
    OUTSIDE,
    BOTH,
    PARTS
};

struct timing {
    struct span checksummed;
    struct span any;
    GArray *costs[PARTS]; /* float ticks a call, one for each sample */
};

struct timing *timing_new(void)
{
    struct timing *timing = g_new0(struct timing, 1);
    for (int part = 0; part < PARTS; part++)
        timing->costs[part] = g_array_new(false, false, sizeof(float));
    return timing;
}

void timing_free(struct timing *timing)
{
    for (int part = 0; part < PARTS; part++)
        g_array_unref(timing->costs[part]);
    g_free(timing);
}

static void extend(struct span *span, struct trace_clock_pair pair)
{
    if (span->first.ticks == 0 || pair.ticks < span->first.ticks)
        span->first = pair;
    if (pair.ticks > span->last.ticks)
        span->last = pair;
}

void timing_add_pair(struct timing *timing, struct trace_clock_pair pair, bool is_checksummed)
{
    if (pair.ticks == 0 || pair.monotonic_ns == 0)
        return;
    extend(&timing->any, pair);
    if (is_checksummed)
        extend(&timing->checksummed, pair);
}

void timing_add_cost(struct timing *timing, const struct trace_chunk *chunk)
{
    if (chunk->cost_calls == 0)
        return;
    float inside = (float)chunk->cost_inside_ticks / (float)chunk->cost_calls;
    float outside = (float)chunk->cost_outside_ticks / (float)chunk->cost_calls;
    float sample[PARTS] = {inside, outside, inside + outside};
    for (int part = 0; part < PARTS; part++)
        g_array_append_val(timing->costs[part], sample[part]);
}

uint64_t timing_start(const struct timing *timing)
{
    return timing->checksummed.first.ticks;
}

static uint64_t span_ns(const struct span *span)
{
    return span->last.monotonic_ns - MIN(span->first.monotonic_ns, span->last.monotonic_ns);
}

struct tick_scale timing_scale(const struct timing *timing, bool ticks_are_ns)
{
    const struct span *span =
        span_ns(&timing->checksummed) >= AMPLE_SPAN_NS ? &timing->checksummed : &timing->any;
    uint64_t ticks = span->last.ticks - span->first.ticks;
    /* Every chunk has a pair, so a trace with fewer than two has no time to scale. */
    unsigned __int128 ns_per_tick =
        ticks_are_ns || ticks == 0 ? ONE_NS : (unsigned __int128)span_ns(span) * ONE_NS / ticks;
    ns_per_tick = CLAMP(ns_per_tick, ONE_NS >> 6, ONE_NS * MAX_NS_PER_TICK);
    unsigned shift = g_bit_storage((uint64_t)(ns_per_tick / ONE_NS));
    return (struct tick_scale){
        .fraction = (uint64_t)ns_per_tick << (32 - shift),
        .shift = shift,
        .max_ticks = (uint64_t)((unsigned __int128)(SOURCE_MAX_NS / 2) * ONE_NS / ns_per_tick) / 2,
    };
}

static int compare_floats(const void *left, const void *right)
{
    float difference = *(const float *)left - *(const float *)right;
    return (difference > 0) - (difference < 0);
}

static double quantile(const GArray *sorted, double fraction)
{
    return g_array_index(sorted, float, (size_t)(fraction * sorted->len));
}

/* Quantiles, since a sample that was interrupted is far off. */
struct hook_cost timing_hook_cost(struct timing *timing, const struct tick_scale *scale)
{
    GArray *const *costs = timing->costs;
    if (costs[BOTH]->len == 0)
        return (struct hook_cost){0};
    for (int part = 0; part < PARTS; part++)
        g_array_sort(costs[part], compare_floats);
    double ns_per_tick = ldexp((double)scale->fraction, (int)scale->shift - 64);
    return (struct hook_cost){
        .samples = costs[BOTH]->len,
        .inside_ns = quantile(costs[INSIDE], 0.5) * ns_per_tick,
        .outside_ns = quantile(costs[OUTSIDE], 0.5) * ns_per_tick,
        .spread_ns = (quantile(costs[BOTH], 0.84) - quantile(costs[BOTH], 0.16)) / 2 * ns_per_tick,
    };
}
