/* A fault's handler throws through the signal's frame.
 *
 * builds: gcc linked -fnon-call-exceptions, clang preload
 * tree:
 *   main 1
 *     work 3
 *       on_signal 3
 *     recover 3
 */
#include "tests/programs/program.h"

LEAF(recover)

static int (*volatile send)(int) = raise;

TRACED void on_signal(int number)
{
    throw int{number};
}

TRACED void work()
{
    send(SIGUSR1);
    BARRIER();
}

int main()
{
    handle(SIGUSR1, on_signal, SA_NODEFER);
    REPEAT (3) {
        try {
            work();
        } catch (int) {
            recover();
        }
    }
    return 0;
}
