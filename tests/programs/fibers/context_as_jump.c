/* getcontext and setcontext on one stack are a jump, and make no fiber.
 *
 * tree:
 *   main 1
 *     attempt 3
 *       retry 3
 *     note 1
 * sql: SELECT kind FROM threads => thread
 */
#include "tests/programs/program.h"

static ucontext_t checkpoint;

LEAF(note)

TRACED void retry(void)
{
    setcontext(&checkpoint);
}

TRACED void attempt(void)
{
    retry();
}

int main(void)
{
    static volatile int attempts;
    getcontext(&checkpoint);
    if (attempts++ < 3)
        attempt();
    note();
    return 0;
}
