/* The first call comes when the main thread has ended, and has left /proc/self empty.
 *
 * also: gcc static
 * tree:
 *   late 1
 * sql: SELECT count(*) FROM processes WHERE command GLOB '*program again' => 1
 */
#include "tests/programs/program.h"

LEAF(late)

UNTRACED void *outlive(void *unused)
{
    while (access("/proc/self/exe", F_OK) == 0)
        usleep(1000);
    late();
    return unused;
}

__attribute__((no_instrument_function)) int main(int argc, char **argv)
{
    if (argc == 1)
        CHECK(execl(argv[0], argv[0], "again", NULL) == 0);
    start_thread(outlive, NULL);
    pthread_exit(NULL);
}
