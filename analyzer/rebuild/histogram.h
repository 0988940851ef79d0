/* Durations counted in buckets that are at most 1/32 of their value wide, so
 * that the middle of one is within 1.6% of any duration in it. Only the buckets
 * from the least duration's to the greatest's are held. */
#ifndef ANALYZER_REBUILD_HISTOGRAM_H
#define ANALYZER_REBUILD_HISTOGRAM_H

#include <stdbool.h>
#include <stdint.h>

enum {
    HISTOGRAM_PRECISION_BITS = 5,
    HISTOGRAM_BUCKETS = (64 - HISTOGRAM_PRECISION_BITS) << HISTOGRAM_PRECISION_BITS,
};

/* All zero when empty. */
struct histogram {
    int64_t min_ns;
    uint64_t span_ns; /* the greatest duration is min_ns + span_ns - 1 */
    uint64_t *counts; /* from first_bucket on */
    uint32_t first_bucket;
    uint32_t buckets;
};

static inline uint32_t histogram_bucket(int64_t duration_ns)
{
    uint64_t value = (uint64_t)duration_ns;
    unsigned shift = (63 ^ (unsigned)__builtin_clzll(value | 1U << HISTOGRAM_PRECISION_BITS)) -
                     HISTOGRAM_PRECISION_BITS;
    return (shift << HISTOGRAM_PRECISION_BITS) + (uint32_t)(value >> shift);
}

/* The least duration of a bucket. */
int64_t histogram_bucket_start_ns(uint32_t bucket);

static inline bool histogram_covers(const struct histogram *histogram, int64_t duration_ns)
{
    return (uint64_t)(duration_ns - histogram->min_ns) < histogram->span_ns;
}

/* Makes it cover that duration, as its least or greatest. */
void histogram_widen(struct histogram *histogram, int64_t duration_ns);

/* The histogram must cover the duration. */
static inline void histogram_count(struct histogram *histogram, int64_t duration_ns)
{
    histogram->counts[histogram_bucket(duration_ns) - histogram->first_bucket]++;
}

static inline int64_t histogram_max_ns(const struct histogram *histogram)
{
    return histogram->min_ns + (int64_t)histogram->span_ns - 1;
}

/* The duration that `per_mille` thousandths of the calls do not exceed. Not for an empty one. */
int64_t histogram_percentile_ns(const struct histogram *histogram, unsigned per_mille);
void histogram_clear(struct histogram *histogram);

#endif
