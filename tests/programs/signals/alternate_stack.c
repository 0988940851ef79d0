/* Handlers run on a stack that lies above the frames they interrupt, and one jumps off it.
 *
 * also: gcc linked -D_FORTIFY_SOURCE=2
 * tree:
 *   main 1
 *     work 2
 *       on_signal 2
 *         note 2
 *       note 1
 *     note 1
 */
#include "tests/programs/program.h"

static sigjmp_buf target;

LEAF(note)

TRACED void on_signal(int number)
{
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_ONSTACK);
    note();
    if (number == SIGUSR2)
        siglongjmp(target, 1);
}

TRACED void work(int number)
{
    raise(number);
    note();
}

int main(void)
{
    char room[64 * 1024];
    stack_t stack = {.ss_sp = room, .ss_size = sizeof room};
    CHECK(sigaltstack(&stack, NULL) == 0);
    handle(SIGUSR1, on_signal, SA_ONSTACK);
    handle(SIGUSR2, on_signal, SA_ONSTACK);
    work(SIGUSR1);
    if (!sigsetjmp(target, 1))
        work(SIGUSR2);
    note();
    return 0;
}
