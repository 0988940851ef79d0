/* A tail call goes through a pointer in thread-local storage.
 *
 * builds: gcc pg, clang linked
 * tree:
 *   main 1
 *     dispatch 2
 *       increment 2
 */
#include "tests/programs/program.h"

__thread int (*operation)(int);

TRACED int increment(int value)
{
    return value + 1;
}

TRACED int dispatch(int value)
{
    TAIL_CALL operation(value);
}

int main(void)
{
    operation = increment;
    CHECK(dispatch(dispatch(0)) == 2);
    return 0;
}
