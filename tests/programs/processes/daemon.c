/* A daemon goes on recording after its parent, and record, have gone.
 *
 * tree:
 *   main 1
 *     serve 1
 *       request 300000
 */
#include "tests/programs/program.h"

LEAF(request)

TRACED void serve(void)
{
    REPEAT (MANY)
        request();
}

int main(void)
{
    /* The test waits for the end of standard output, which the daemon keeps open. */
    pid_t group = getpgrp();
    CHECK(daemon(0, 1) == 0);
    for (int i = 0; i < 500 && kill(group, 0) == 0; i++)
        usleep(200);
    serve();
    return 0;
}
