/* Preloaded, it holds a thread up at the moment that HELD_UP names, as a busy machine may. */
#include <dlfcn.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    DELAY_US = 300000
};

static void hold_up(const char *moment)
{
    static bool is_done;
    const char *wanted = getenv("HELD_UP");
    if (is_done || !wanted || strcmp(moment, wanted) != 0)
        return;
    is_done = true;
    puts("held up");
    (void)fflush(stdout);
    usleep(DELAY_US);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int flock(int descriptor, int operation)
{
    __typeof__(flock) *next = dlsym(RTLD_NEXT, "flock");
    int result = next(descriptor, operation);
    if (result == 0 && operation & LOCK_EX)
        hold_up("with the lock");
    return result;
}

FILE *fopen64(const char *path, const char *mode)
{
    __typeof__(fopen64) *next = dlsym(RTLD_NEXT, "fopen64");
    FILE *stream = next(path, mode);
    if (stream && gettid() != getpid())
        hold_up("with a file open");
    return stream;
}

int sched_setscheduler(pid_t thread, int policy, const struct sched_param *priority)
{
    __typeof__(sched_setscheduler) *next = dlsym(RTLD_NEXT, "sched_setscheduler");
    hold_up("after a tick");
    return next(thread, policy, priority);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
