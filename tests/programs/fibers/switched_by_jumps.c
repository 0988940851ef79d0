/* Fibers that are started with ucontext and then switched by the faster _longjmp.
 *
 * builds: gcc linked -U_FORTIFY_SOURCE, clang preload -U_FORTIFY_SOURCE
 * tree:
 *   main 1
 *     resume 5
 *       note 5
 *   routine 1
 *     yield 6
 *       note 5
 */
#include "tests/programs/program.h"

static jmp_buf in_scheduler;
static jmp_buf in_fiber;

LEAF(note)

TRACED void yield(void)
{
    if (!_setjmp(in_fiber))
        _longjmp(in_scheduler, 1);
    note();
}

TRACED void routine(void)
{
    for (;;)
        yield();
}

TRACED void resume(void)
{
    if (!_setjmp(in_scheduler))
        _longjmp(in_fiber, 1);
    note();
}

int main(void)
{
    static ucontext_t unused;
    static ucontext_t fiber;
    prepare_fiber(&fiber, NULL);
    makecontext(&fiber, routine, 0);
    if (!_setjmp(in_scheduler))
        swapcontext(&unused, &fiber);
    REPEAT (5)
        resume();
    return 0;
}
