/* Nested handlers share one jmp_buf, which each saves and restores by copying.
 *
 * also: gcc static, gcc linked -O0
 * tree:
 *   main 1
 *     protect 1
 *       protect 1
 *         protect 1
 *           raise_error 1
 *           handled 1
 *           raise_error 1
 *         handled 1
 *         raise_error 1
 *       handled 1
 *       raise_error 1
 *     handled 1
 */
#include "tests/programs/program.h"

static jmp_buf current;

LEAF(handled)

TRACED void raise_error(void)
{
    longjmp(current, 1);
}

TRACED void protect(int levels)
{
    jmp_buf outer;
    memcpy(outer, current, sizeof outer);
    if (!setjmp(current)) {
        if (levels > 1)
            protect(levels - 1);
        raise_error();
    }
    memcpy(current, outer, sizeof outer);
    handled();
    raise_error();
}

int main(void)
{
    if (!setjmp(current))
        protect(3);
    handled();
    return 0;
}
