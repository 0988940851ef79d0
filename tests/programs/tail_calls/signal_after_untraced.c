/* A function that has jumped to untraced code is over, so a handler does not nest under it.
 *
 * builds: gcc pg, clang linked
 * tree:
 *   main 1
 *     hand_over 3
 *     on_signal 3
 */
#include "tests/programs/program.h"

TRACED void on_signal(int number)
{
    CHECK(number == SIGUSR1);
}

TRACED int hand_over(int number)
{
    TAIL_CALL raise(number);
}

int main(void)
{
    handle(SIGUSR1, on_signal, 0);
    REPEAT (3)
        CHECK(hand_over(SIGUSR1) == 0);
    return 0;
}
