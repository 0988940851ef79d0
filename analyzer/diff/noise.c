/* Yuen's t-test on logarithms. A busy machine only ever adds time, so only the slow end is
 * trimmed: a run that was disturbed neither raises an alarm nor hides a change. */
#include "analyzer/diff/noise.h"

#include <glib.h>
#include <math.h>

#define INTEGRATION_STEPS 400

struct estimate {
    double mean;
    double squares; /* the sum of squared deviations */
    double kept;    /* how many values were not trimmed */
};

double noise_median(struct sample sample)
{
    return (sample.values[(sample.count - 1) / 2] + sample.values[sample.count / 2]) / 2;
}

/* For the spread, a trimmed value counts as the greatest that was kept. */
static struct estimate estimate(struct sample sample, double offset)
{
    size_t kept = sample.count - (sample.count - 1) / 3;
    /* From the first value, so that equal ones have no spread at all. */
    double first = log(sample.values[0] + offset), kept_sum = 0, sum = 0, squares = 0;
    for (size_t i = 0; i < sample.count; i++) {
        double value = log(sample.values[MIN(i, kept - 1)] + offset) - first;
        kept_sum += i < kept ? value : 0;
        sum += value;
        squares += value * value;
    }
    return (struct estimate){first + kept_sum / (double)kept,
                             MAX(0, squares - sum * sum / (double)sample.count), (double)kept};
}

/* The integral of sin(x) to that power, from 0 to `end`. */
static double sine_integral(double power, double end)
{
    double sum = 0;
    for (int i = 0; i < INTEGRATION_STEPS; i++)
        sum += pow(sin(end * (i + 0.5) / INTEGRATION_STEPS), power);
    return sum * end / INTEGRATION_STEPS;
}

/* P(T > t) of Student's distribution, which t = sqrt(freedom) / tan(x) makes a power of a sine. */
static double student_tail(double t, double freedom)
{
    double whole = sqrt(G_PI) * exp(lgamma(freedom / 2) - lgamma((freedom + 1) / 2));
    return sine_integral(freedom - 1, atan2(sqrt(freedom), t)) / whole;
}

double noise_chance(struct sample low, struct sample high, double offset)
{
    struct estimate a = estimate(low, offset), b = estimate(high, offset);
    if (b.mean <= a.mean)
        return 1;
    if (a.squares + b.squares == 0)
        return 0;
    /* A single run is taken to be as noisy as those of the other side. */
    if (a.kept == 1 || b.kept == 1) {
        double freedom = a.kept + b.kept - 2;
        double variance = (a.squares + b.squares) / freedom * (1 / a.kept + 1 / b.kept);
        return student_tail((b.mean - a.mean) / sqrt(variance), freedom);
    }
    double a_part = a.squares / (a.kept * (a.kept - 1));
    double b_part = b.squares / (b.kept * (b.kept - 1));
    double variance = a_part + b_part;
    double freedom =
        variance * variance / (a_part * a_part / (a.kept - 1) + b_part * b_part / (b.kept - 1));
    return student_tail((b.mean - a.mean) / sqrt(variance), freedom);
}
