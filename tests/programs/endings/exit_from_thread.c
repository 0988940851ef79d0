/* One thread ends the process while another sits on calls that it has not written.
 *
 * builds: gcc linked -DEXIT=_exit, clang preload -DEXIT=_exit, gcc static -DEXIT=_exit,
 *   clang linked -DEXIT=exit, gcc linked -DEXIT=_Exit, gcc linked -DEXIT=quick_exit
 * ends: 5
 * tree:
 *   main 1
 *     step 300000
 *   quitter 1
 *     step 10
 * sql: SELECT exit_code FROM processes => 5
 * sql: SELECT name FROM kept_calls WHERE ended = 'unfinished' ORDER BY name => main, quitter
 */
#include "tests/programs/program.h"

#ifndef EXIT
#define EXIT exit
#endif

LEAF(step)

TRACED void *quitter(void *unused)
{
    REPEAT (10)
        step();
    EXIT(5);
    return unused;
}

int main(void)
{
    REPEAT (MANY)
        step();
    join_thread(start_thread(quitter, NULL));
    return 0;
}
