/* A pending cancellation waits for the program's own cancellation point: no hook is one.
 *
 * tree:
 *   main 1
 *   victim 1
 *     step 300000
 *     wait_forever 1
 * sql: SELECT count(*) FROM kept_calls WHERE ended = 'unfinished' => 0
 */
#include "tests/programs/program.h"

LEAF(step)

TRACED void wait_forever(void)
{
    for (;;)
        pause();
}

TRACED void *victim(void *unused)
{
    pthread_cancel(pthread_self());
    REPEAT (MANY)
        step();
    wait_forever();
    return unused;
}

int main(void)
{
    CHECK(join_thread(start_thread(victim, NULL)) == PTHREAD_CANCELED);
    return 0;
}
