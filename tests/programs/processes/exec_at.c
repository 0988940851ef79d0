/* execveat ends an image as the other execs do.
 *
 * also: gcc static
 * sql: SELECT count(*), sum(ended_by_exec) FROM processes => 1|1
 */
#include "tests/programs/program.h"

int main(void)
{
    char *arguments[] = {"true", NULL};
    CHECK(execveat(AT_FDCWD, "missing", arguments, environ, 0) == -1 && errno == ENOENT);
    return execveat(open("/bin", O_PATH), "true", arguments, environ, 0);
}
