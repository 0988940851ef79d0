/* The program uses up every descriptor that it may have.
 *
 * tree:
 *   main 1
 *   work 1
 *     step 300000
 */
#include "tests/programs/surroundings/work.h"

int main(void)
{
    struct rlimit limit = {32, 32};
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    while (dup(STDIN_FILENO) >= 0)
        BARRIER();
    join_thread(start_thread(work, NULL));
    return 0;
}
