/* Of several instances of one function, the one whose catch matches goes on.
 *
 * also: clang linked -O0
 * tree:
 *   main 1
 *     nest 1
 *       nest 1
 *         nest 1
 *           nest 1
 *         caught 1
 *       returned 1
 */
#include "tests/programs/program.h"

LEAF(caught)
LEAF(returned)

TRACED void nest(int level)
{
    if (level == 3)
        throw 1.5;
    if (level == 1) {
        try {
            nest(level + 1);
        } catch (double) {
            caught();
        }
        return;
    }
    try {
        nest(level + 1);
        returned();
    } catch (int) {
        abort();
    }
}

int main()
{
    nest(0);
    return 0;
}
