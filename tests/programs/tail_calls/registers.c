/* The -pg hooks keep every register that carries an argument or a result, on slow paths too.
 *
 * builds: gcc pg, gcc pg -march=native
 * tree:
 *   main 1
 *     integers 300000
 *     reals 300000
 *     vectors 300000
 *     extended 300000
 *     variadic 300000
 */
#include "tests/programs/program.h"

#include <stdarg.h>

#ifdef __AVX__
typedef double vector __attribute__((vector_size(32)));
#else
typedef double vector __attribute__((vector_size(16)));
#endif
enum {
    LAST_LANE = sizeof(vector) / sizeof(double) - 1
};

struct two_longs {
    long low, high;
};

struct two_doubles {
    double low, high;
};

TRACED struct two_longs integers(long a, long b, long c, long d, long e, long f)
{
    return (struct two_longs){a + 2 * b + 3 * c, d + 2 * e + 3 * f};
}

TRACED struct two_doubles reals(double a, double b, double c, double d, double e, double f,
                                double g, double h)
{
    return (struct two_doubles){a + 2 * b + 3 * c + 4 * d, e + 2 * f + 3 * g + 4 * h};
}

TRACED vector vectors(vector left, vector right)
{
    return left * right;
}

TRACED long double extended(long double value)
{
    return value * 2;
}

TRACED double variadic(int factor, ...)
{
    va_list arguments;
    va_start(arguments, factor);
    double value = va_arg(arguments, double);
    va_end(arguments);
    return value * factor;
}

int main(void)
{
    for (int i = 0; i < MANY; i++) {
        struct two_longs longs = integers(i, 2, 3, 4, 5, 6);
        CHECK(longs.low == i + 13 && longs.high == 32);
        struct two_doubles doubles = reals(i, 2, 3, 4, 5, 6, 7, 8);
        CHECK(doubles.low == i + 29 && doubles.high == 70);
        vector threes = (vector){0} + 3;
        CHECK(vectors(threes, threes + (double)i)[LAST_LANE] == 3.0 * (i + 3));
        CHECK(extended(i) == 2.0L * i);
        CHECK(variadic(i, 0.5) == i / 2.0);
    }
    return 0;
}
