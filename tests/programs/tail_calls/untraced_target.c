/* A function that jumps to untraced code ends there, and adopts nothing that follows.
 *
 * builds: gcc pg, gcc pg -fno-plt, clang linked
 * tree:
 *   main 1
 *     into_libc 2
 *     into_untraced 2
 *     callback 2
 *     ordinary 2
 * sql: SELECT DISTINCT name FROM kept_calls WHERE ended = 'tailcall' ORDER BY name
 *   => into_libc, into_untraced
 */
#include "tests/programs/program.h"

LEAF(callback)

UNTRACED int untraced(int value)
{
    callback();
    return value + 1;
}

TRACED int into_libc(int descriptor)
{
    TAIL_CALL isatty(descriptor);
}

TRACED int into_untraced(int value)
{
    TAIL_CALL untraced(value);
}

TRACED int ordinary(int value)
{
    return value;
}

int main(void)
{
    static int (*volatile steps[])(int) = {into_libc, ordinary, into_untraced};
    static volatile int count = 6;
    for (int i = 0; i < count; i++)
        steps[i % 3](-1);
    return 0;
}
