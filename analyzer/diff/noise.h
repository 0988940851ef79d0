/* Whether two sets of measurements differ by more than each does within itself. */
#ifndef ANALYZER_DIFF_NOISE_H
#define ANALYZER_DIFF_NOISE_H

#include <stddef.h>

/* One figure from each run of a side, in rising order. There is at least one. */
struct sample {
    const double *values;
    size_t count;
};

double noise_median(struct sample sample);

/* How often chance alone would put `high` this far above `low`: a one-sided p-value. Figures
 * are compared by ratio, after `offset` (positive) is added. Where neither side varies, as with
 * counts or with one run each, it is 0 or 1. */
double noise_chance(struct sample low, struct sample high, double offset);

#endif
