/* A function that is defined in another file than its callers. */
#ifndef TESTS_CLI_NAMES_LINES_H
#define TESTS_CLI_NAMES_LINES_H

#define INLINED static inline __attribute__((always_inline))
#define CALLED static __attribute__((noinline))
#define UNTRACED __attribute__((no_instrument_function))

static volatile int work;

INLINED void from_header(void)
{
    work++;
}

#endif
