/* A jump leaves a long chain of tail calls.
 *
 * builds: gcc pg, clang linked
 * sql: SELECT calls FROM function_stats WHERE name = 'hop' => 63
 * sql: SELECT path, calls FROM call_paths WHERE name = 'landed' => main;landed|3
 */
#include "tests/programs/program.h"

static jmp_buf target;

LEAF(landed)

TRACED int hop(int left);

static int (*volatile next)(int) = hop;

TRACED int hop(int left)
{
    if (left == 0)
        longjmp(target, 1);
    TAIL_CALL next(left - 1);
}

int main(void)
{
    static int rounds;
    for (; rounds < 3; rounds++) {
        if (!setjmp(target))
            hop(20);
        landed();
    }
    return 0;
}
