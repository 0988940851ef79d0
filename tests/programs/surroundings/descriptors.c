/* The program gets its usual descriptor numbers, closes all, and takes every number for a file.
 *
 * also: gcc static
 * tree:
 *   main 1
 *     work 2
 *       step 600000
 *   work 1
 *     step 300000
 */
#include "tests/programs/surroundings/work.h"

#include <sys/stat.h>

int main(void)
{
    CHECK(open("/dev/null", O_RDONLY) == 3);
    closefrom(3);
    CHECK(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
    work(NULL);
    int own = open("own", O_RDWR | O_CREAT, 0600);
    CHECK(own == 3);
    for (int number = 4; number < 1100; number++)
        if (number < 64 || fcntl(number, F_GETFD) >= 0)
            CHECK(dup2(own, number) == number);
    work(NULL);
    join_thread(start_thread(work, NULL));
    CHECK(lseek(own, 0, SEEK_END) == 0);
    CHECK(access("trace.bin", F_OK) != 0);
    return 0;
}
