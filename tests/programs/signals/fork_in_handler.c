/* A handler that interrupts a hook forks, and both processes go back into that hook.
 *
 * sql: SELECT sum(calls) FROM call_paths WHERE path = 'main;in_child' => 40000
 * sql: SELECT calls - {steps} BETWEEN 0 AND 40 FROM function_stats WHERE name = 'step' => 1
 */
#include "tests/programs/program.h"

static volatile pid_t child;

LEAF(step)
LEAF(in_child)

TRACED void on_timer(int number)
{
    CHECK(number == SIGALRM);
    child = _Fork();
}

int main(void)
{
    handle(SIGALRM, on_timer, 0);
    long steps = 0;
    for (int round = 0; round < 40; round++) {
        child = -1;
        ualarm(200, 0);
        /* A child may make the one call that was about to begin. */
        for (; child == -1; steps++)
            step();
        if (child == 0) {
            REPEAT (1000)
                in_child();
            _exit(0);
        }
        CHECK(status_of(child) == 0);
    }
    report("steps", steps);
    return 0;
}
