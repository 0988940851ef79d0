/* Tail calls nest for eight hops; later callees are children of the chain's first function.
 *
 * builds: gcc pg, gcc pg -fno-pie -no-pie, clang linked, clang preload -O0
 * tree:
 *   main 1
 *     first 2
 *       hop 2
 *         hop 2
 *           hop 2
 *             last 1
 *               note 1
 *             hop 1
 *               hop 1
 *                 hop 1
 *                   hop 1
 *                     hop 1
 *       hop 4
 *       last 1
 *         note 1
 *     note 2
 * sql: SELECT DISTINCT ended FROM kept_calls WHERE name IN ('first', 'hop') => tailcall
 * sql: SELECT DISTINCT ended FROM kept_calls WHERE name = 'last' => return
 */
#include "tests/programs/program.h"

LEAF(note)

TRACED int last(int left)
{
    note();
    return left + 1;
}

TRACED int hop(int left);

static int (*volatile next[])(int) = {last, hop};

TRACED int hop(int left)
{
    TAIL_CALL next[left > 1](left - 1);
}

TRACED int first(int hops)
{
    TAIL_CALL hop(hops);
}

int main(void)
{
    CHECK(first(3) == 1);
    note();
    CHECK(first(12) == 1);
    note();
    return 0;
}
