/* SIGKILL loses no call of any thread.
 *
 * also: gcc static
 * ends: SIGKILL
 * tree:
 *   main 1
 *     step 17
 *   sleeper 2
 *     step 600000
 * sql: SELECT count(*) FROM kept_calls WHERE ended = 'unfinished' => 3
 * sql: SELECT exit_code FROM processes => None
 */
#include "tests/programs/program.h"

static sem_t done;

LEAF(step)

TRACED void *sleeper(void *unused)
{
    REPEAT (MANY)
        step();
    sem_post(&done);
    pause();
    return unused;
}

int main(void)
{
    sem_init(&done, 0, 0);
    REPEAT (2)
        start_thread(sleeper, NULL);
    REPEAT (2)
        sem_wait(&done);
    REPEAT (17)
        step();
    raise(SIGKILL);
    return 0;
}
