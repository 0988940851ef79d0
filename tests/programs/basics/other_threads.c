/* Threads that libc starts itself, with no call of pthread_create, have trees too.
 *
 * tree:
 *   main 1
 *   standard_thread 1
 *     step 300000
 *     quit 1
 *   on_expiry 1
 *     step 1
 * sql: SELECT ended FROM kept_calls WHERE name = 'quit' => unwound
 */
#include "tests/programs/program.h"

#include <threads.h>

static sem_t expired;

LEAF(step)

TRACED void quit(void)
{
    thrd_exit(4);
}

TRACED int standard_thread(void *unused)
{
    REPEAT (MANY)
        step();
    quit();
    return unused != NULL;
}

TRACED void on_expiry(union sigval value)
{
    step();
    sem_post(value.sival_ptr);
}

int main(void)
{
    thrd_t thread;
    int result = 0;
    CHECK(thrd_create(&thread, standard_thread, NULL) == thrd_success);
    CHECK(thrd_join(thread, &result) == thrd_success && result == 4);

    sem_init(&expired, 0, 0);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = &expired};
    event.sigev_notify_function = on_expiry;
    struct itimerspec once = {.it_value.tv_nsec = 1};
    timer_t timer;
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &once, NULL) == 0);
    sem_wait(&expired);
    return 0;
}
