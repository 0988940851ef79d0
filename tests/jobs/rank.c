/* Stands in for a rank. With an argument it is a launcher too, and runs that in a shell. */
#include <stdlib.h>

static volatile int sink;

static void leaf(int value)
{
    sink += value;
}

static inline __attribute__((always_inline)) void inlined(int value)
{
    leaf(value);
}

static void step(int leaves)
{
    for (int i = 0; i < leaves; i++)
        inlined(i);
}

int main(int argc, char **argv)
{
    const char *steps = getenv("STEPS");
    for (long i = steps ? strtol(steps, NULL, 10) : 20; i > 0; i--)
        step((int)(i % 7));
    return argc > 1 && system(argv[1]) != 0; /* NOLINT(cert-env33-c) */
}
