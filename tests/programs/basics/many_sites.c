/* A thread uses more call sites than one chunk has slots for.
 *
 * builds: gcc linked -O0
 * tree:
 *   main 1
 *     everywhere 3
 *       target 30000
 */
#include "tests/programs/program.h"

#define TEN(call) call, call, call, call, call, call, call, call, call, call

LEAF(target)

TRACED void everywhere(void)
{
    TEN(TEN(TEN(TEN(target()))));
}

int main(void)
{
    REPEAT (3)
        everywhere();
    return 0;
}
