/* A jump that calls nothing in libc is noticed, at the latest, when its function returns.
 *
 * tree:
 *   main 1
 *     attempt 3
 *       middle 3
 *         leap 3
 *     note 3
 * sql: SELECT sum(count) FROM anomalies WHERE kind = 'unwound' => 6
 */
#include "tests/programs/program.h"

static void *target[5];

LEAF(note)

TRACED void leap(void)
{
    __builtin_longjmp(target, 1);
}

TRACED void middle(void)
{
    leap();
}

TRACED void attempt(void)
{
    if (!__builtin_setjmp(target))
        middle();
}

int main(void)
{
    REPEAT (3) {
        attempt();
        note();
    }
    return 0;
}
