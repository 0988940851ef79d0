/* As a library behind the runtime, a clock that holds up one thread while another forks. As a
 * program, that thread: so children are made all through its exit, with its hooks half done. */
#include "tests/programs/program.h"

void hold_up_this_thread(void);
void fork_whenever_it_waits(void);

#ifdef LIBRARY
static __thread long readings;
static sem_t waiting, forked;

int clock_gettime(clockid_t clock, struct timespec *time)
{
    if (readings && readings++ % 25 == 0) {
        sem_post(&waiting);
        sem_wait(&forked);
    }
    return (int)syscall(SYS_clock_gettime, clock, time);
}

void hold_up_this_thread(void)
{
    readings = 1;
}

void fork_whenever_it_waits(void)
{
    while (sem_wait(&waiting) == 0) {
        pid_t child = fork();
        if (child == 0)
            _exit(3);
        report("status", status_of(child));
        sem_post(&forked);
    }
}
#else
TRACED void *end_process(void *unused)
{
    hold_up_this_thread();
    _exit(unused != NULL);
}

int main(void)
{
    start_thread(end_process, NULL);
    fork_whenever_it_waits();
    return 1;
}
#endif
