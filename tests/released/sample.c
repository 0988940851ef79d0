/* The program behind each version's sample files: a thread, a child, a jump, a fiber, a probe and a
 * value, and a kill that leaves its last calls in a live buffer. */
#include "tests/programs/program.h"

#include <tranalyze/trace.h>

static jmp_buf landing;
static ucontext_t home, fiber;

LEAF(leaf)

TRACED void *worker(void *argument)
{
    REPEAT (3)
        leaf();
    return argument;
}

TRACED void leap(void)
{
    longjmp(landing, 1);
}

TRACED void routine(void)
{
    leaf();
    BARRIER();
}

TRACED void in_child(void)
{
    _exit(7);
}

int main(void)
{
    join_thread(start_thread(worker, NULL));
    if (!setjmp(landing))
        leap();
    prepare_fiber(&fiber, &home);
    makecontext(&fiber, routine, 0);
    swapcontext(&home, &fiber);
    pid_t child = fork();
    if (child == 0)
        in_child();
    status_of(child);
    trace_probe_begin("loop");
    trace_value("size", 42);
    REPEAT (2000)
        leaf();
    trace_probe_end("loop");
    return raise(SIGKILL);
}
