/* Sleeps and spins among many short calls, in a parent and its child, under a timer's signals.
 * With the argument "kill", it then sleeps in a second thread and is killed; with "storm", it
 * only switches more often in one call than the kernel can hold, and then works. */
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <tranalyze/trace.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

enum {
    ROUNDS = 100,
    NAP_NS = 1000000,
    STEPS = 3000,
    STORM_NAPS = 10000,
};

static volatile int steps;
static _Atomic int is_idle;

static KEPT void step(void)
{
    steps++;
}

static KEPT void nap(void)
{
    struct timespec left = {0, NAP_NS};
    while (nanosleep(&left, &left))
        continue;
}

static void on_timer(int number)
{
    trace_value("signal", number);
}

static void *idle(void *unused)
{
    is_idle = 1;
    pause();
    return unused;
}

static KEPT int storm(void)
{
    for (int i = 0; i < STORM_NAPS; i++)
        usleep(1);
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 2;)
        continue;
    return printf("%ld\n", (long)clock()) < 0;
}

int main(int count, char **arguments)
{
    if (count > 1 && *arguments[1] == 's')
        return storm();
    step();
    pid_t child = fork();
    (void)signal(SIGALRM, on_timer);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
    for (int round = 0; round < ROUNDS; round++) {
        trace_value("round", round);
        nap();
        for (int i = 0; i < STEPS; i++) {
            TRACE_SCOPE("step");
            step();
        }
    }
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
    pthread_t thread;
    if (child && waitpid(child, NULL, 0) == child && count > 1 &&
        pthread_create(&thread, NULL, idle, NULL) == 0) {
        while (!is_idle)
            usleep(1000);
        usleep(100000);
        step();
        (void)raise(SIGKILL);
    }
    return 0;
}
