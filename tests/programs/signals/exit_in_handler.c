/* A handler that interrupts a hook ends the process, and its own calls are there.
 *
 * ends: 3
 * sql: SELECT name, calls FROM function_stats WHERE name IN ('note', 'on_timer') ORDER BY name
 *   => note|5, on_timer|1
 * sql: SELECT exit_code FROM processes => 3
 */
#include "tests/programs/program.h"

LEAF(step)
LEAF(note)

TRACED void on_timer(int number)
{
    REPEAT (5)
        note();
    _exit(number == SIGALRM ? 3 : 1);
}

int main(void)
{
    handle(SIGALRM, on_timer, 0);
    ualarm(2000, 0);
    for (;;)
        step();
}
