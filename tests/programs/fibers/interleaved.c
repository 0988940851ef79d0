/* Each fiber has its own tree across many chunks, and ends into its successor.
 *
 * also: gcc static, gcc pg
 * tree:
 *   main 1
 *     resume 20002
 *     finished 1
 *   counter 2
 *     emit 20000
 *       step 400000
 * sql: SELECT kind, count(*) FROM threads GROUP BY kind => fiber|2, thread|1
 * sql: SELECT count(*) FROM kept_calls WHERE ended <> 'return' => 0
 */
#include "tests/programs/program.h"

enum {
    TURNS = 10000
};

static ucontext_t scheduler;
static ucontext_t fibers[2];

LEAF(step)
LEAF(finished)

TRACED void emit(int self)
{
    REPEAT (20)
        step();
    CHECK(swapcontext(&fibers[self], &scheduler) == 0);
}

TRACED void counter(int self, int a, int b, int c, int d, int e, int f, int g)
{
    CHECK(a == 1 && b == 2 && c == 3 && d == 4 && e == 5 && f == 6 && g == 7);
    REPEAT (TURNS)
        emit(self);
    BARRIER();
}

TRACED void resume(int fiber)
{
    CHECK(swapcontext(&scheduler, &fibers[fiber]) == 0);
}

int main(void)
{
    for (int i = 0; i < 2; i++) {
        prepare_fiber(&fibers[i], &scheduler);
        makecontext(&fibers[i], (void (*)(void))counter, 8, i, 1, 2, 3, 4, 5, 6, 7);
    }
    REPEAT (TURNS + 1) {
        resume(0);
        resume(1);
    }
    finished();
    return 0;
}
