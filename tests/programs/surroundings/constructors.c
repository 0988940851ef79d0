/* Calls before and after main are recorded, at the first and last priority a program may use.
 *
 * also: gcc static, clang static, gcc pg
 * tree:
 *   earliest 1
 *     note 1
 *   early 1
 *   main 1
 *   at_exit 1
 *   late 1
 *   latest 1
 *     note 300000
 */
#include "tests/programs/program.h"

LEAF(note)
LEAF(at_exit)
__attribute__((constructor)) LEAF(early)
__attribute__((destructor)) LEAF(late)

__attribute__((constructor(101))) TRACED void earliest(void)
{
    note();
    CHECK(atexit(at_exit) == 0);
}

__attribute__((destructor(101))) TRACED void latest(void)
{
    REPEAT (MANY)
        note();
    BARRIER();
}

int main(void)
{
    return 0;
}
