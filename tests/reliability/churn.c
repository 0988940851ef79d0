/* Keeps the runtime in upkeep for a while, with new threads and children, marks and signals. */
#include "tests/programs/program.h"

#include <tranalyze/trace.h>

static long end_ns;

TRACED void descend(int depth) // NOLINT(misc-no-recursion)
{
    if (depth > 0)
        descend(depth - 1);
    BARRIER();
}

TRACED void *work(void *unused)
{
    REPEAT (300) {
        descend(20);
        trace_mark("round");
    }
    return unused;
}

TRACED void *start_workers(void *unused)
{
    while (now_ns() < end_ns) {
        join_thread(start_thread(work, NULL));
        pid_t child = fork();
        if (child == 0) {
            work(NULL);
            _exit(0);
        }
        CHECK(status_of(child) == 0);
    }
    return unused;
}

int main(void)
{
    handle(SIGALRM, descend, SA_RESTART);
    start_timer(SIGALRM, 500000);
    end_ns = now_ns() + 60000000;
    report("ready", 1);
    pthread_t starter = start_thread(start_workers, NULL);
    while (now_ns() < end_ns)
        work(NULL);
    join_thread(starter);
    report("done", 1);
    return 7;
}
