/* Thousands of fibers are suspended at once, and a forked child finishes them too.
 *
 * tree:
 *   main 1
 *   routine 2000
 *     pause_here 2000
 *       woken 4000
 */
#include "tests/programs/program.h"

enum {
    FIBERS = 2000
};

static ucontext_t scheduler;
static ucontext_t fibers[FIBERS];

LEAF(woken)

TRACED void pause_here(int self)
{
    swapcontext(&fibers[self], &scheduler);
    woken();
}

TRACED void routine(int self)
{
    pause_here(self);
}

int main(void)
{
    for (int i = 0; i < FIBERS; i++) {
        prepare_fiber(&fibers[i], &scheduler);
        makecontext(&fibers[i], (void (*)(void))routine, 1, i);
        swapcontext(&scheduler, &fibers[i]);
    }
    pid_t child = fork();
    for (int i = 0; i < FIBERS; i++)
        swapcontext(&scheduler, &fibers[i]);
    CHECK(child == 0 || status_of(child) == 0);
    return 0;
}
