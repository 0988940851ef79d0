/* What the traced test programs share. It adds no frame to their trees. */
#ifndef TESTS_PROGRAMS_PROGRAM_H
#define TESTS_PROGRAMS_PROGRAM_H

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

/* A function that stays a real call under its own name, however much is optimised. */
#ifdef __clang__
#define TRACED __attribute__((noinline, unused)) static
#define TAIL_CALL __attribute__((musttail)) return
#else
#define TRACED __attribute__((noipa, unused)) static
#define TAIL_CALL return /* a jump at -O2 with -pg */
#endif
#define INLINED __attribute__((always_inline)) static inline
#define UNTRACED __attribute__((no_instrument_function)) TRACED

/* Keeps a function from being dropped as empty, and a call before it from becoming a jump. */
#define BARRIER() __asm__ volatile("" ::: "memory")

#define LEAF(name) \
    TRACED void name(void) \
    { \
        BARRIER(); \
    }

#define REPEAT(count) for (long repeated = 0; repeated < (count); repeated++)

/* Enough calls to fill a thread's buffer more than once. */
#define MANY 300000

#define CHECK(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

__attribute__((noreturn)) UNTRACED void fail(const char *condition, int line)
{
    dprintf(STDERR_FILENO, "line %d: not so: %s (%m)\n", line, condition);
    _exit(99);
}

/* Gives the value of {name} in the program's first comment. */
UNTRACED void report(const char *name, long value)
{
    char line[100];
    int length = snprintf(line, sizeof line, "%s=%ld\n", name, value);
    CHECK(syscall(SYS_write, STDOUT_FILENO, line, length) == length);
}

UNTRACED pthread_t start_thread(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, argument) == 0);
    return thread;
}

UNTRACED void *join_thread(pthread_t thread)
{
    void *result = NULL;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

UNTRACED int status_of(pid_t child)
{
    int status = 0;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

UNTRACED void handle(int number, void (*handler)(int), int flags)
{
    struct sigaction action;
    memset(&action, 0, sizeof action);
    action.sa_handler = handler;
    action.sa_flags = flags;
    CHECK(sigaction(number, &action, NULL) == 0);
}

/* Sends the signal every `period_ns`, until timer_delete. */
UNTRACED timer_t start_timer(int number, long period_ns)
{
    struct sigevent event;
    memset(&event, 0, sizeof event);
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = number;
    struct itimerspec times = {{0, period_ns}, {0, period_ns}};
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &times, NULL) == 0);
    return timer;
}

UNTRACED long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

#ifdef __GLIBC__
/* Readies a context for makecontext, with a stack of its own. */
UNTRACED void prepare_fiber(ucontext_t *context, ucontext_t *successor)
{
    CHECK(getcontext(context) == 0);
    context->uc_link = successor;
    context->uc_stack.ss_size = 128 * 1024;
    context->uc_stack.ss_sp = mmap(NULL, context->uc_stack.ss_size, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(context->uc_stack.ss_sp != MAP_FAILED);
}
#else
#define W_EXITCODE(code, signal) ((code) << 8 | (signal))
#endif

#endif
