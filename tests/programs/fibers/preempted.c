/* A timer's handler switches fibers, often from the middle of a hook.
 *
 * sql: SELECT calls FROM call_paths WHERE path = 'left;step' => {left}
 * sql: SELECT calls FROM call_paths WHERE path = 'right;step' => {right}
 * sql: SELECT calls FROM function_stats WHERE name = 'on_timer' => 200
 */
#include "tests/programs/program.h"

static ucontext_t scheduler;
static ucontext_t fibers[2];
static volatile int running;
static volatile int stop;

LEAF(step)

TRACED void on_timer(int number)
{
    CHECK(number == SIGALRM && swapcontext(&fibers[running], &scheduler) == 0);
    if (!stop)
        ualarm(200, 0);
}

UNTRACED void spin(const char *name)
{
    long steps = 0;
    ualarm(200, 0);
    do
        step();
    while (++steps && !stop);
    report(name, steps);
}

TRACED void left(void)
{
    spin("left");
}

TRACED void right(void)
{
    spin("right");
}

int main(void)
{
    handle(SIGALRM, on_timer, 0);
    for (int i = 0; i < 2; i++) {
        prepare_fiber(&fibers[i], &scheduler);
        makecontext(&fibers[i], i ? right : left, 0);
    }
    for (int turn = 0; turn < 202; turn++) {
        stop = turn >= 200;
        running = turn % 2;
        swapcontext(&scheduler, &fibers[running]);
    }
    return 0;
}
