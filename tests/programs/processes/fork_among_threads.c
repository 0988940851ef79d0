/* A thread forks while others record and start; its children start threads of their own.
 *
 * tree:
 *   main 1
 *     in_child 50
 *   churn 1
 *   brief {threads}
 *     step {threads}
 *   child_thread 50
 * sql: SELECT count(*) FROM processes => 51
 */
#include "tests/programs/program.h"

static _Atomic int stop;
static long threads;

LEAF(step)
LEAF(in_child)

TRACED void *brief(void *unused)
{
    step();
    return unused;
}

TRACED void *churn(void *unused)
{
    do {
        join_thread(start_thread(brief, NULL));
        threads++;
    } while (!stop);
    return unused;
}

TRACED void *child_thread(void *unused)
{
    return unused;
}

int main(void)
{
    pthread_t thread = start_thread(churn, NULL);
    REPEAT (50) {
        pid_t child = fork();
        if (child == 0) {
            in_child();
            join_thread(start_thread(child_thread, NULL));
            _exit(0);
        }
        CHECK(status_of(child) == 0);
    }
    stop = 1;
    join_thread(thread);
    report("threads", threads);
    return 0;
}
