/* Frames open at a fork stand in the child's paths, and are counted once.
 *
 * also: gcc static, gcc pg, gcc linked -DFORK=_Fork, clang preload -DFORK=raw_fork
 * tree:
 *   main 1
 *     before 100
 *     split 1
 *       in_child 300000
 *       in_grandchild 7
 *       in_parent 300000
 *     after 3
 * sql: SELECT count(*), count(parent_id), count(DISTINCT pid) FROM processes => 3|2|3
 * sql: SELECT exit_code FROM processes ORDER BY start_ns => 0, 1, 2
 */
#include "tests/programs/program.h"

#ifndef FORK
#define FORK fork
#endif

LEAF(before)
LEAF(in_parent)
LEAF(in_child)
LEAF(in_grandchild)
LEAF(after)

UNTRACED pid_t raw_fork(void)
{
    return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

TRACED int split(void)
{
    pid_t child = FORK();
    if (child != 0) {
        REPEAT (MANY)
            in_parent();
        CHECK(status_of(child) == W_EXITCODE(1, 0));
        return 0;
    }
    REPEAT (MANY)
        in_child();
    child = FORK();
    if (child != 0) {
        CHECK(status_of(child) == W_EXITCODE(2, 0));
        return 1;
    }
    REPEAT (7)
        in_grandchild();
    return 2;
}

int main(void)
{
    REPEAT (100)
        before();
    int generation = split();
    after();
    return generation;
}
