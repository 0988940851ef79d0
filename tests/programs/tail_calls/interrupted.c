/* A handler that comes between a tail call and its target is not taken for the target.
 *
 * builds: gcc pg, clang linked
 * sql: SELECT calls FROM call_paths WHERE path = 'main;first;last' => {rounds}
 * sql: SELECT calls FROM function_stats WHERE name = 'on_timer' => {signals}
 */
#include "tests/programs/program.h"

static _Atomic long signals;

TRACED void on_timer(int number)
{
    signals += number > 0;
}

TRACED int last(int value)
{
    BARRIER();
    return value + 1;
}

TRACED int first(int value)
{
    TAIL_CALL last(value);
}

int main(void)
{
    handle(SIGUSR1, on_timer, 0);
    timer_t timer = start_timer(SIGUSR1, 100000);
    int rounds = 0;
    while (signals < 1000)
        rounds = first(rounds);
    timer_delete(timer);
    report("rounds", rounds);
    report("signals", signals);
    return 0;
}
