/* Children of posix_spawn, system and popen join the file, from another folder too.
 *
 * also: gcc static
 * tree:
 *   main 4
 *     in_child 3
 *     in_parent 3
 * sql: SELECT count(*) FROM processes WHERE command LIKE '%program child' => 3
 */
#include "tests/programs/program.h"

#include <spawn.h>

LEAF(in_child)
LEAF(in_parent)

int main(int argc, char **argv)
{
    if (argc > 1) {
        in_child();
        return 0;
    }
    pid_t child = 0;
    char *arguments[] = {argv[0], "child", NULL};
    CHECK(posix_spawn(&child, argv[0], NULL, NULL, arguments, environ) == 0);
    CHECK(status_of(child) == 0);
    in_parent();
    CHECK(system("mkdir elsewhere && cd elsewhere && ../program child") == 0);
    CHECK(access("elsewhere/trace.bin", F_OK) != 0);
    in_parent();
    CHECK(pclose(popen("./program child", "r")) == 0);
    in_parent();
    return 0;
}
