/* A handler nests under what it interrupted, be that another handler.
 *
 * also: gcc pg
 * tree:
 *   main 1
 *     work 1
 *       on_first 1
 *         on_second 1
 *           note 300000
 *         note 1
 *       note 1
 */
#include "tests/programs/program.h"

LEAF(note)

TRACED void on_second(int number)
{
    REPEAT (MANY)
        note();
    CHECK(number == SIGUSR2);
}

TRACED void on_first(int number)
{
    raise(SIGUSR2);
    note();
    CHECK(number == SIGUSR1);
}

TRACED void work(void)
{
    raise(SIGUSR1);
    note();
    BARRIER();
}

int main(void)
{
    handle(SIGUSR1, on_first, 0);
    handle(SIGUSR2, on_second, 0);
    work();
    return 0;
}
