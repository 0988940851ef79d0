/* Asynchronous cancellation strikes inside hooks; each thread may have one call in flight.
 *
 * sql: SELECT calls - {steps} BETWEEN 0 AND 40 FROM function_stats WHERE name = 'step' => 1
 * sql: SELECT DISTINCT path FROM call_paths ORDER BY path => main, spin, spin;step
 */
#include "tests/programs/program.h"

static volatile long steps;

LEAF(step)

TRACED void *spin(void *unused)
{
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;; steps++)
        step();
    return unused;
}

int main(void)
{
    REPEAT (40) {
        long before = steps;
        pthread_t thread = start_thread(spin, NULL);
        while (steps == before)
            usleep(50);
        pthread_cancel(thread);
        CHECK(join_thread(thread) == PTHREAD_CANCELED);
    }
    report("steps", steps);
    return 0;
}
