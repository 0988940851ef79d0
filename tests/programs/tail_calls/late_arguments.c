/* clang works out a musttail call's arguments between the exit hook and the jump.
 *
 * builds: clang linked -fstack-protector-all, clang preload -O0,
 *   clang linked -fno-omit-frame-pointer -fno-plt
 * tree:
 *   main 1
 *     first 3
 *       second 3
 */
#include "tests/programs/program.h"

static volatile double sink;

TRACED int second(long whole, double real, short small)
{
    sink = (double)(whole + small) + real;
    return 0;
}

TRACED int first(long whole, double real, short small)
{
    sink = real;
    TAIL_CALL second(whole / 3 + (whole << 5), real + 1, (short)(small * 7));
}

int main(int argc, char **argv)
{
    REPEAT (3)
        CHECK(first(argc + repeated, (double)repeated, (short)**argv) == 0);
    return 0;
}
