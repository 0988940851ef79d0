/* Its files cannot grow for a while, during which it enters a function that outlasts that. */
#include "tests/programs/program.h"

LEAF(step)
LEAF(after)

UNTRACED void limit_file_size(rlim_t bytes)
{
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    limit.rlim_cur = bytes < limit.rlim_max ? bytes : limit.rlim_max;
    CHECK(setrlimit(RLIMIT_FSIZE, &limit) == 0);
}

TRACED void entered_unseen(void)
{
    limit_file_size(RLIM_INFINITY);
    usleep(400 * 1000);
    after();
    BARRIER();
}

int main(void)
{
    REPEAT (MANY)
        step();
    limit_file_size(4096);
    REPEAT (MANY)
        step();
    entered_unseen();
    return 0;
}
