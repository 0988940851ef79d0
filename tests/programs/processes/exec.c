/* Each image of one process is a row, and an exec that fails changes nothing.
 *
 * also: gcc static
 * tree:
 *   main 4
 *     replace 3
 *       failed 3
 *     last_image 1
 * sql: SELECT count(*), count(DISTINCT pid), count(exit_code) FROM processes => 4|1|1
 * sql: SELECT count(*) FROM functions WHERE name = 'main' => 1
 */
#include "tests/programs/program.h"

LEAF(failed)
LEAF(last_image)

TRACED void replace(int count, char *path)
{
    CHECK(execl("./missing", "missing", NULL) == -1 && errno == ENOENT);
    failed();
    char *arguments[] = {path, "2", "3", "4", NULL};
    arguments[count + 1] = NULL;
    if (count == 1)
        execv(path, arguments);
    if (count == 2)
        execlp(path, path, "2", "3", NULL);
    fexecve(open(path, O_RDONLY | O_CLOEXEC), arguments, environ);
    abort();
}

int main(int argc, char **argv)
{
    if (argc < 4)
        replace(argc, argv[0]);
    last_image();
    return 0;
}
