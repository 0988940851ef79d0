/* A server closes its descriptors, locks itself into an empty folder and drops root. */
#include "tests/programs/program.h"

#include <sys/stat.h>

enum {
    NOBODY = 65534
};

LEAF(step)

int main(void)
{
    CHECK(syscall(SYS_close_range, 3, ~0U, 0) == 0); /* past the runtime's wrapper */
    CHECK(mkdir("empty", 0755) == 0 && chroot("empty") == 0 && chdir("/") == 0);
    CHECK(setuid(NOBODY) == 0);
    REPEAT (MANY)
        step();
    return 0;
}
