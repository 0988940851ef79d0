/* A stack overflow is a crash like another, with every frame that was entered.
 *
 * also: gcc linked -DIN_THREAD, clang preload -DIN_THREAD, gcc static
 * ends: SIGSEGV
 * sql: SELECT calls > 10000 FROM function_stats WHERE name = 'bottomless' => 1
 * sql: SELECT signal, tid = {tid} FROM processes
 *   LEFT JOIN threads ON threads.id = signal_thread_id => 11|1
 */
#include "tests/programs/program.h"

static volatile int go_on = 1;

TRACED int bottomless(int depth)
{
    volatile char ballast[200] = {0};
    return go_on ? bottomless(depth + 1) + ballast[depth % 200] : 0;
}

TRACED void *overflow(void *unused)
{
    report("tid", gettid());
    bottomless(0);
    return unused;
}

int main(void)
{
#ifdef IN_THREAD
    join_thread(start_thread(overflow, NULL));
#else
    overflow(NULL);
#endif
    return 0;
}
