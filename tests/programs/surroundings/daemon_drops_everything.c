/* A daemon that has dropped root closes every descriptor, in each of the three ways.
 *
 * needs: root
 * also: gcc static
 * tree:
 *   main 1
 *     step 900000
 */
#include "tests/programs/program.h"

LEAF(step)

int main(void)
{
    CHECK(setuid(65534) == 0);
    closefrom(3);
    REPEAT (MANY)
        step();
    CHECK(close_range(3, ~0U, 0) == 0);
    REPEAT (MANY)
        step();
    for (int descriptor = 3; descriptor < 2048; descriptor++)
        CHECK(close(descriptor) == -1 && errno == EBADF);
    REPEAT (MANY)
        step();
    return 0;
}
