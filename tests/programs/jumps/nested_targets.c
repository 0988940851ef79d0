/* Each of 2,000 instances of one function has a target, and a jump picks the right one.
 *
 * sql: SELECT path FROM call_paths WHERE name = 'landed' => main;nest;nest;nest;landed
 * sql: SELECT sum(count) FROM anomalies WHERE kind = 'unwound' => 1997
 */
#include "tests/programs/program.h"

enum {
    LEVELS = 2000
};

static jmp_buf targets[LEVELS];

LEAF(landed)

TRACED void nest(int level)
{
    if (setjmp(targets[level]))
        landed();
    else if (level + 1 < LEVELS)
        nest(level + 1);
    else
        longjmp(targets[2], 1);
}

int main(void)
{
    nest(0);
    return 0;
}
