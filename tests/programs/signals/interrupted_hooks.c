/* Two timers interrupt hooks and each other's handlers, and no call is lost or misplaced.
 *
 * also: gcc pg, gcc static
 * sql: SELECT calls FROM call_paths WHERE path = 'main;step' => {steps}
 * sql: SELECT calls FROM function_stats WHERE name = 'on_timer' => {signals}
 * sql: SELECT calls FROM function_stats WHERE name = 'note' => {notes}
 * sql: SELECT count(*) FROM call_paths WHERE name = 'note' AND path NOT LIKE '%on_timer;note' => 0
 * sql: SELECT DISTINCT ended FROM kept_calls => return
 */
#include "tests/programs/program.h"

enum {
    NOTES = 50
};

static _Atomic long signals;

LEAF(step)
LEAF(note)

TRACED void on_timer(int number)
{
    REPEAT (NOTES)
        note();
    signals += number > 0;
}

int main(void)
{
    handle(SIGUSR1, on_timer, 0);
    handle(SIGUSR2, on_timer, 0);
    timer_t first = start_timer(SIGUSR1, 97000);
    timer_t second = start_timer(SIGUSR2, 131000);
    long steps = 0;
    for (; signals < 2000; steps++)
        step();
    timer_delete(first);
    timer_delete(second);
    report("steps", steps);
    report("signals", signals);
    report("notes", signals * NOTES);
    return 0;
}
