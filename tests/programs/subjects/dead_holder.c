/* Locks a robust mutex whose holder has ended, and again once it is beyond repair. */
#include "tests/programs/program.h"

static pthread_mutex_t mutex;

TRACED void *hold(void *unused)
{
    CHECK(pthread_mutex_lock(&mutex) == 0);
    return unused;
}

int main(void)
{
    pthread_mutexattr_t robust;
    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex, &robust);
    join_thread(start_thread(hold, NULL));
    CHECK(pthread_mutex_lock(&mutex) == EOWNERDEAD);
    pthread_mutex_unlock(&mutex);
    CHECK(pthread_mutex_lock(&mutex) == ENOTRECOVERABLE);
    return 0;
}
