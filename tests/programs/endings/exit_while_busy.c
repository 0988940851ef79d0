/* main returns while other threads are in the middle of hooks and writes.
 *
 * sql: SELECT calls >= {steps} FROM function_stats WHERE name = 'step' => 1
 * sql: SELECT DISTINCT path FROM call_paths ORDER BY path => main, spin, spin;step
 */
#include "tests/programs/program.h"

static _Atomic long steps;

LEAF(step)

TRACED void *spin(void *unused)
{
    for (;; steps++)
        step();
    return unused;
}

int main(void)
{
    REPEAT (3)
        start_thread(spin, NULL);
    while (steps < 3 * MANY)
        usleep(100);
    report("steps", steps);
    return 0;
}
