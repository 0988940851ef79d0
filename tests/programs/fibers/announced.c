/* Switches that the runtime cannot see are announced with trace_fiber_switch.
 *
 * tree:
 *   main 1
 *     transfer 3
 *     note 3
 *   routine 1
 *     produce 3
 *       transfer 3
 * sql: SELECT kind, count(*) FROM threads GROUP BY kind => fiber|1, thread|1
 */
#include "tests/programs/program.h"

#include <tranalyze/trace.h>

static ucontext_t scheduler;
static ucontext_t fiber;
static __typeof__(swapcontext) *hidden_swap;

LEAF(note)

TRACED void transfer(ucontext_t *from, ucontext_t *to)
{
    trace_fiber_switch(from, to);
    hidden_swap(from, to);
}

TRACED void produce(void)
{
    transfer(&fiber, &scheduler);
}

TRACED void routine(void)
{
    for (;;)
        produce();
}

int main(void)
{
    /* Taken straight from libc, these stand in for hand-written assembly. */
    void *libc = dlopen("libc.so.6", RTLD_NOW);
    __typeof__(makecontext) *hidden_make = dlsym(libc, "makecontext");
    hidden_swap = dlsym(libc, "swapcontext");
    prepare_fiber(&fiber, NULL);
    hidden_make(&fiber, routine, 0);
    REPEAT (3) {
        transfer(&scheduler, &fiber);
        note();
    }
    return 0;
}
