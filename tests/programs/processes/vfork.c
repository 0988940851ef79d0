/* A vfork child borrows the parent's memory; the frames it leaves open are not the parent's.
 *
 * also: gcc static, gcc linked -O0
 * tree:
 *   main 2
 *     launch 2
 *       become 2
 *       resumed 2
 *     in_new_image 1
 * sql: SELECT exit_code FROM processes ORDER BY start_ns LIMIT 1 => 0
 */
#include "tests/programs/program.h"

LEAF(resumed)
LEAF(in_new_image)

TRACED void become(const char *path)
{
    execl(path, path, "again", NULL);
    _exit(127);
}

TRACED void launch(const char *path, int expected)
{
    pid_t child = vfork();
    if (child == 0)
        become(path);
    resumed();
    CHECK(status_of(child) == W_EXITCODE(expected, 0));
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        in_new_image();
        return 4;
    }
    launch(argv[0], 4);
    launch("./missing", 127);
    return 0;
}
