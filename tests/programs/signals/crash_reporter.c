/* The program's handler reports a fault and then lets it kill, in either usual way.
 *
 * also: gcc linked -DONE_SHOT
 * ends: SIGSEGV
 * tree:
 *   main 1
 *     fault 1
 *       on_fault 1
 * sql: SELECT signal, signal_thread_id IS NOT NULL FROM processes => 11|1
 */
#include "tests/programs/program.h"

static int *volatile nowhere;

TRACED void on_fault(int number)
{
    CHECK(number == SIGSEGV);
#ifndef ONE_SHOT
    signal(number, SIG_DFL);
    raise(number);
#endif
}

TRACED void fault(void)
{
    *nowhere = 1;
}

int main(void)
{
#ifdef ONE_SHOT
    handle(SIGSEGV, on_fault, SA_RESETHAND);
#else
    handle(SIGSEGV, on_fault, 0);
#endif
    fault();
    return 0;
}
