/* pthread_exit unwinds like an exception, and destructors run under their owners.
 *
 * tree:
 *   main 1
 *   worker 1
 *     hold 1
 *       quit 1
 *       Buffer::~Buffer 1
 *     Buffer::~Buffer 1
 */
#include "tests/programs/program.h"

struct Buffer {
    __attribute__((noinline)) ~Buffer()
    {
        __asm__ volatile("nop");
    }
};

TRACED void quit()
{
    pthread_exit(nullptr);
}

TRACED void hold()
{
    Buffer buffer;
    quit();
}

TRACED void *worker(void *unused)
{
    Buffer buffer;
    hold();
    return unused;
}

int main()
{
    join_thread(start_thread(worker, nullptr));
    return 0;
}
