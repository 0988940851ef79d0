/* Signals strike between a tail call's two hooks, and in them. No handler breaks the chain.
 *
 * builds: gcc pg, clang linked
 * sql: SELECT calls FROM function_stats WHERE name = 'on_timer' => {handled}
 * sql: SELECT sum(calls) FROM function_stats WHERE name IN ('ping', 'pong') => 4020000
 * sql: SELECT path, calls FROM call_paths WHERE depth = 1 AND name != 'on_timer' => main;ping|20000
 * sql: SELECT count(*) FROM anomalies WHERE kind NOT LIKE '%cap' AND kind <> 'partial' => 0
 */
#include "tests/programs/program.h"

static volatile long handled;

TRACED void on_timer(int number)
{
    handled += number == SIGALRM;
}

TRACED int pong(int left);

TRACED int ping(int left)
{
    if (left == 0)
        return 0;
    TAIL_CALL pong(left - 1);
}

TRACED int pong(int left)
{
    TAIL_CALL ping(left - 1);
}

int main(void)
{
    handle(SIGALRM, on_timer, 0);
    timer_t timer = start_timer(SIGALRM, 50000);
    REPEAT (20000)
        CHECK(ping(200) == 0);
    timer_delete(timer);
    report("handled", handled);
    return 0;
}
