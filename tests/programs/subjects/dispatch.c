/* An interpreter's loop: as many tail calls as its argument says. */
#include "tests/programs/program.h"

TRACED long add(long left);
TRACED long branch(long left);

static long (*volatile operations[])(long) = {add, branch};

TRACED long add(long left)
{
    TAIL_CALL operations[1](left - 1);
}

TRACED long branch(long left)
{
    if (left <= 1)
        return 0;
    TAIL_CALL operations[0](left - 1);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2 && add(strtol(argv[1], NULL, 10)) == 0);
    return 0;
}
