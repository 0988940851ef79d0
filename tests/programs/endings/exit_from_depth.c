/* exit leaves its frames open, so what it runs nests under them.
 *
 * also: gcc static
 * ends: 7
 * tree:
 *   main 1
 *     work 1
 *       give_up 1
 *         at_exit 1
 * sql: SELECT exit_code, signal FROM processes => 7|None
 * sql: SELECT count(*) FROM kept_calls WHERE ended = 'unfinished' => 3
 */
#include "tests/programs/program.h"

LEAF(at_exit)

TRACED void give_up(void)
{
    exit(7);
}

TRACED void work(void)
{
    give_up();
}

int main(void)
{
    CHECK(atexit(at_exit) == 0);
    work();
    return 0;
}
