/* One exception is thrown and caught while another unwinds through libc's frames.
 *
 * tree:
 *   main 1
 *     sort 1
 *       compare 1
 *         raise_error 1
 *       Flusher::~Flusher 1
 *         raise_error 1
 *         swallowed 1
 *     recover 1
 */
#include "tests/programs/program.h"

LEAF(swallowed)
LEAF(recover)

TRACED void raise_error()
{
    throw 1;
}

struct Flusher {
    __attribute__((noinline)) ~Flusher()
    {
        try {
            raise_error();
        } catch (...) {
            swallowed();
        }
    }
};

TRACED int compare(const void * /*left*/, const void * /*right*/)
{
    raise_error();
    return 0;
}

TRACED void sort()
{
    Flusher flusher;
    int numbers[] = {2, 1};
    qsort(numbers, 2, sizeof *numbers, compare);
}

int main()
{
    try {
        sort();
    } catch (int) {
        recover();
    }
    return 0;
}
