/* Two fibers take turns inside try blocks, and each catches its own exception.
 *
 * tree:
 *   main 1
 *   routine 2
 *     risky 2
 *     recover 2
 */
#include "tests/programs/program.h"

static ucontext_t scheduler;
static ucontext_t fibers[2];
static int running;

LEAF(recover)

TRACED void risky()
{
    swapcontext(&fibers[running], &scheduler);
    throw 1;
}

TRACED void routine()
{
    try {
        risky();
    } catch (int) {
        recover();
    }
}

int main()
{
    for (ucontext_t &fiber : fibers) {
        prepare_fiber(&fiber, &scheduler);
        makecontext(&fiber, routine, 0);
    }
    for (int turn = 0; turn < 4; turn++) {
        running = turn % 2;
        swapcontext(&scheduler, &fibers[running]);
    }
    return 0;
}
