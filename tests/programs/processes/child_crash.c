/* A child's crash is the child's alone.
 *
 * tree:
 *   main 1
 *     crash 1
 *     carry_on 1
 * sql: SELECT exit_code, signal FROM processes ORDER BY start_ns => 0|None, None|6
 * sql: SELECT tid FROM processes JOIN threads ON threads.id = signal_thread_id => {child}
 */
#include "tests/programs/program.h"

LEAF(carry_on)

TRACED void crash(void)
{
    abort();
}

int main(void)
{
    pid_t child = fork();
    if (child == 0)
        crash();
    CHECK(WTERMSIG(status_of(child)) == SIGABRT);
    report("child", child);
    carry_on();
    return 0;
}
