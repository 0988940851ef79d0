/* Makes as many calls as its first argument says. With a second, it then prints a line, waits
 * for the end of its input, and makes as many again. */
#include "tests/programs/program.h"

LEAF(step)

int main(int argc, char **argv)
{
    CHECK(argc > 1);
    long count = strtol(argv[1], NULL, 10);
    REPEAT (count)
        step();
    if (argc > 2) {
        report("pid", getpid());
        while (fgetc(stdin) != EOF)
            BARRIER();
        REPEAT (count)
            step();
    }
    return 0;
}
