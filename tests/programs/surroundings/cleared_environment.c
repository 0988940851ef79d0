/* The runtime starts no thread, and does not need the environment once it runs.
 *
 * tree:
 *   main 1
 *     step 600000
 */
#include "tests/programs/program.h"

#include <sys/single_threaded.h>

LEAF(step)

int main(void)
{
    clearenv();
    pid_t child = fork();
    REPEAT (MANY)
        step();
    CHECK(__libc_single_threaded);
    CHECK(child == 0 || status_of(child) == 0);
    return 0;
}
