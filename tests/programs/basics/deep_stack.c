/* A stack far larger than a chunk is carried from chunk to chunk, and left by one jump.
 *
 * sql: SELECT calls FROM function_stats WHERE name = 'descend' => 120002
 * sql: SELECT calls FROM function_stats WHERE name = 'at_bottom' => 600000
 * sql: SELECT calls FROM call_paths WHERE path = 'main;at_top' => 2
 */
#include "tests/programs/program.h"

static jmp_buf top;

LEAF(at_bottom)
LEAF(at_top)

TRACED void descend(int left, int jumps)
{
    if (left > 0) {
        descend(left - 1, jumps);
        return;
    }
    REPEAT (MANY)
        at_bottom();
    if (jumps)
        longjmp(top, 1);
}

int main(void)
{
    descend(60000, 0);
    at_top();
    if (!setjmp(top))
        descend(60000, 1);
    at_top();
    return 0;
}
