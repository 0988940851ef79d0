/* A fiber is not charged while switched out, and one that is never resumed stays unfinished.
 *
 * sql: SELECT total_ns < {asleep} / 2 FROM function_stats WHERE name = 'idler' => 1
 * sql: SELECT total_ns > {asleep} / 2 FROM function_stats WHERE name = 'main' => 1
 * sql: SELECT name FROM kept_calls WHERE ended = 'unfinished' => idler
 */
#include "tests/programs/program.h"

static ucontext_t scheduler;
static ucontext_t fiber;

TRACED void idler(void)
{
    for (;;)
        swapcontext(&fiber, &scheduler);
}

int main(void)
{
    prepare_fiber(&fiber, NULL);
    makecontext(&fiber, idler, 0);
    swapcontext(&scheduler, &fiber);
    long start_ns = now_ns();
    usleep(150000);
    report("asleep", now_ns() - start_ns);
    swapcontext(&scheduler, &fiber);
    return 0;
}
