/* A server drops root, which owns the trace, and then starts threads and children.
 *
 * needs: root
 * tree:
 *   main 1
 *     work 2
 *       step 600000
 *   work 1
 *     step 300000
 */
#include "tests/programs/surroundings/work.h"

enum {
    NOBODY = 65534
};

int main(void)
{
    CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    pid_t child = fork();
    work(NULL);
    if (child != 0) {
        join_thread(start_thread(work, NULL));
        CHECK(status_of(child) == 0);
    }
    return 0;
}
