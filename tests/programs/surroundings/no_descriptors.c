/* The program uses up every descriptor that it may have.
 *
 * tree:
 *   main 1
 *   work 1
 *     step 300000
 */
#include "tests/programs/program.h"

LEAF(step)

TRACED void *work(void *unused)
{
    REPEAT (MANY)
        step();
    return unused;
}

int main(void)
{
    struct rlimit limit = {32, 32};
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    while (dup(STDIN_FILENO) >= 0)
        BARRIER();
    join_thread(start_thread(work, NULL));
    return 0;
}
