/* A program that repairs its own faults gets them, and has not crashed.
 *
 * tree:
 *   main 1
 *     touch 3
 *       on_fault 3
 * sql: SELECT exit_code, signal FROM processes => 0|None
 */
#include "tests/programs/program.h"

static char *page;

TRACED void on_fault(int number, siginfo_t *information, void *context)
{
    CHECK(number == SIGSEGV && information->si_addr == page && context);
    mprotect(page, 1, PROT_READ | PROT_WRITE);
}

TRACED void touch(void)
{
    *(volatile char *)page = 1;
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REPEAT (3) {
        touch();
        mprotect(page, 1, PROT_NONE);
    }
    return 0;
}
