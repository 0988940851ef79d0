/* SIGBUS stays blocked and ignored through a failed exec and a real one, as it does untraced.
 *
 * also: gcc static
 * tree:
 *   main 2
 *     check_state 3
 */
#include "tests/programs/program.h"

TRACED void check_state(void)
{
    sigset_t mask;
    struct sigaction action;
    CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGBUS));
    CHECK(sigaction(SIGBUS, NULL, &action) == 0 && action.sa_handler == SIG_IGN);
}

int main(int argc, char **argv)
{
    if (argc == 1) {
        sigset_t all;
        sigfillset(&all);
        sigprocmask(SIG_BLOCK, &all, NULL);
        CHECK(signal(SIGBUS, SIG_IGN) == SIG_DFL);
        check_state();
        CHECK(execl("/", "", NULL) < 0 && errno == EACCES);
        check_state();
        execl("/proc/self/exe", argv[0], "again", NULL);
    }
    check_state();
    return 0;
}
