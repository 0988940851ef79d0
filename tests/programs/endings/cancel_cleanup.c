/* A cancelled thread's clean-up handler runs under the frame that pushed it.
 *
 * also: gcc linked -fexceptions, clang linked -fexceptions
 * tree:
 *   main 1
 *   victim 1
 *     guarded 1
 *       wait_forever 1
 *       unlock 1
 */
#include "tests/programs/program.h"

static int unlocked;

TRACED void unlock(void *flag)
{
    *(int *)flag = 1;
}

TRACED void wait_forever(void)
{
    pthread_cancel(pthread_self());
    for (;;)
        pause();
}

/* With -fexceptions, pthread_cleanup_push would add an inline frame of glibc's own. */
#ifdef __EXCEPTIONS
UNTRACED void unlock_at_end(int **flag)
{
    unlock(*flag);
}
#endif

TRACED void guarded(void)
{
#ifdef __EXCEPTIONS
    __attribute__((cleanup(unlock_at_end), unused)) int *flag = &unlocked;
    wait_forever();
#else
    pthread_cleanup_push(unlock, &unlocked);
    wait_forever();
    pthread_cleanup_pop(0);
#endif
}

TRACED void *victim(void *unused)
{
    guarded();
    return unused;
}

int main(void)
{
    CHECK(join_thread(start_thread(victim, NULL)) == PTHREAD_CANCELED && unlocked);
    return 0;
}
