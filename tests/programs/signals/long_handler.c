/* A handler that interrupts a hook makes more calls than a buffer holds.
 *
 * sql: SELECT calls FROM call_paths WHERE path = 'main;step' => {steps}
 * sql: SELECT calls FROM function_stats WHERE name = 'note' => 3000000
 */
#include "tests/programs/program.h"

static volatile sig_atomic_t handled;

LEAF(step)
LEAF(note)

TRACED void on_timer(int number)
{
    REPEAT (MANY)
        note();
    handled = number;
}

int main(void)
{
    handle(SIGALRM, on_timer, 0);
    long steps = 0;
    REPEAT (10) {
        handled = 0;
        ualarm(300, 0);
        for (; !handled; steps++)
            step();
    }
    report("steps", steps);
    return 0;
}
