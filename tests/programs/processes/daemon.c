/* A daemon goes on recording after its parent, and record, have gone.
 *
 * tree:
 *   main 1
 *     serve 1
 *       request 300000
 */
#include "tests/programs/program.h"

#include <poll.h>

LEAF(request)

TRACED void serve(void)
{
    REPEAT (MANY)
        request();
}

int main(void)
{
    /* The test waits for the end of standard output, which the daemon keeps open. */
    struct pollfd leader = {(int)syscall(SYS_pidfd_open, getpgrp(), 0), .events = POLLIN};
    CHECK(leader.fd >= 0 && daemon(0, 1) == 0);
    CHECK(poll(&leader, 1, -1) == 1);
    serve();
    return 0;
}
