/* A handler that interrupts a hook leaves by a jump; each may cut one call short.
 *
 * also: gcc static, gcc pg
 * sql: SELECT calls FROM call_paths WHERE path = 'main;spin' => 300
 * sql: SELECT calls FROM call_paths WHERE path = 'main;landed' => 300
 * sql: SELECT calls FROM function_stats WHERE name = 'on_timer' => 300
 * sql: SELECT calls - {steps} BETWEEN 0 AND 300 FROM call_paths WHERE path = 'main;spin;step' => 1
 */
#include "tests/programs/program.h"

static sigjmp_buf target;
static volatile long steps;

LEAF(step)
LEAF(landed)

TRACED void on_timer(int number)
{
    siglongjmp(target, number);
}

TRACED void spin(void)
{
    ualarm(100, 0);
    for (;; steps++)
        step();
}

int main(void)
{
    handle(SIGALRM, on_timer, 0);
    static int rounds;
    for (; rounds < 300; rounds++) {
        if (!sigsetjmp(target, 1))
            spin();
        landed();
    }
    report("steps", steps);
    return 0;
}
