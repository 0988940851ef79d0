/* One context and stack serve fiber after fiber, which return, leave by setcontext or are dropped.
 *
 * tree:
 *   main 1
 *     run 300
 *       note 300
 *   task 300
 *     finish 300
 */
#include "tests/programs/program.h"

static ucontext_t scheduler;
static ucontext_t fiber;

LEAF(note)

TRACED void finish(int how)
{
    if (how == 1)
        setcontext(&scheduler);
    if (how == 2)
        swapcontext(&fiber, &scheduler);
}

TRACED void task(int how)
{
    finish(how);
}

TRACED void run(int how)
{
    makecontext(&fiber, (void (*)(void))task, 1, how);
    swapcontext(&scheduler, &fiber);
    note();
}

int main(void)
{
    prepare_fiber(&fiber, &scheduler);
    for (int i = 0; i < 300; i++)
        run(i % 3);
    return 0;
}
