/* The first load with RTLD_DEEPBIND meets another, in a constructor that holds the dynamic
 * linker's lock. With -DLIBRARY this is the library that has that constructor. */
#include "tests/programs/program.h"

UNTRACED void load_deeply(void)
{
    CHECK(dlopen("./subject.so", RTLD_NOW | RTLD_DEEPBIND) != NULL);
}

#ifdef LIBRARY
extern sem_t constructing;

__attribute__((constructor)) UNTRACED void construct(void)
{
    CHECK(sem_post(&constructing) == 0);
    usleep(100000); /* for the main thread to come to the lock */
    load_deeply();
}
#else
sem_t constructing;

UNTRACED void *load_outer(void *unused)
{
    CHECK(dlopen("./outer.so", RTLD_NOW) != NULL);
    return unused;
}

int main(void)
{
    CHECK(sem_init(&constructing, 0, 0) == 0);
    pthread_t thread = start_thread(load_outer, NULL);
    CHECK(sem_wait(&constructing) == 0);
    load_deeply();
    join_thread(thread);
    return 0;
}
#endif
