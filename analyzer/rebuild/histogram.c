/* Grows a histogram, and reads percentiles from it. */
#include "analyzer/rebuild/histogram.h"

#include <glib.h>
#include <string.h>

int64_t histogram_bucket_start_ns(uint32_t bucket)
{
    uint32_t octave = bucket >> HISTOGRAM_PRECISION_BITS;
    uint32_t shift = octave > 0 ? octave - 1 : 0;
    return (int64_t)(bucket - (shift << HISTOGRAM_PRECISION_BITS)) << shift;
}

void histogram_widen(struct histogram *histogram, int64_t duration_ns)
{
    bool is_empty = histogram->span_ns == 0;
    int64_t min_ns = is_empty ? duration_ns : MIN(histogram->min_ns, duration_ns);
    int64_t max_ns = is_empty ? duration_ns : MAX(histogram_max_ns(histogram), duration_ns);
    uint32_t first_bucket = histogram_bucket(min_ns);
    uint32_t buckets = histogram_bucket(max_ns) - first_bucket + 1;
    if (buckets != histogram->buckets) {
        uint64_t *counts = g_new0(uint64_t, buckets);
        if (!is_empty)
            memcpy(counts + (histogram->first_bucket - first_bucket), histogram->counts,
                   histogram->buckets * sizeof *counts);
        g_free(histogram->counts);
        histogram->counts = counts;
    }
    histogram->min_ns = min_ns;
    histogram->span_ns = (uint64_t)(max_ns - min_ns) + 1;
    histogram->first_bucket = first_bucket;
    histogram->buckets = buckets;
}

int64_t histogram_percentile_ns(const struct histogram *histogram, unsigned per_mille)
{
    uint64_t calls = 0;
    for (uint32_t i = 0; i < histogram->buckets; i++)
        calls += histogram->counts[i];
    uint64_t rank = (calls * per_mille + 999) / 1000;
    if (rank <= 1)
        return histogram->min_ns;
    if (rank == calls)
        return histogram_max_ns(histogram);
    uint32_t bucket = histogram->first_bucket;
    for (const uint64_t *count = histogram->counts; *count < rank; count++, bucket++)
        rank -= *count;
    int64_t middle_ns =
        (histogram_bucket_start_ns(bucket) + histogram_bucket_start_ns(bucket + 1)) / 2;
    return CLAMP(middle_ns, histogram->min_ns, histogram_max_ns(histogram));
}

void histogram_clear(struct histogram *histogram)
{
    g_free(histogram->counts);
    *histogram = (struct histogram){0};
}
