/* A target stays good after thousands of later setjmps, and for any number of jumps.
 *
 * tree:
 *   main 1
 *     session 100
 *       attempt 300000
 *     landed 100
 */
#include "tests/programs/program.h"

static jmp_buf restart;

LEAF(landed)

TRACED void attempt(void)
{
    jmp_buf unused;
    if (setjmp(unused))
        abort();
}

TRACED void session(void)
{
    REPEAT (3000)
        attempt();
    longjmp(restart, 1);
}

int main(void)
{
    static int jumps;
    if (setjmp(restart))
        landed();
    if (jumps++ < 100)
        session();
    return 0;
}
