/* The code under test, for every framework's suite here. */
#ifndef TESTS_SUITES_SUBJECT_H
#define TESTS_SUITES_SUBJECT_H

#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define LEAF(name) \
    static __attribute__((noinline, used)) void name(void) \
    { \
        __asm__ volatile("# " #name); \
    }

LEAF(open_world)
LEAF(close_world)
LEAF(open_group)
LEAF(close_group)
LEAF(open_one)
LEAF(close_one)
LEAF(work)
LEAF(before_the_end)
LEAF(in_thread)
LEAF(in_child)
LEAF(never_run)

static void *run_thread(void *argument)
{
    in_thread();
    return argument;
}

static __attribute__((used)) void start_thread_and_child(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, run_thread, NULL);
    pthread_join(thread, NULL);
    pid_t child = fork();
    if (child == 0) {
        in_child();
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

#endif
