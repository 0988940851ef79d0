/* The stack runs out inside a hook, and the program's handler jumps back to safety.
 *
 * sql: SELECT path, calls FROM call_paths WHERE name = 'recover' => main;recover|3
 * sql: SELECT calls FROM function_stats WHERE name = 'on_overflow' => 3
 * sql: SELECT exit_code, signal FROM processes => 0|None
 */
#include "tests/programs/program.h"

static sigjmp_buf safety;
static volatile int go_on = 1;

LEAF(recover)

TRACED void on_overflow(int number)
{
    siglongjmp(safety, number);
}

TRACED void bottomless(void)
{
    if (go_on)
        bottomless();
    BARRIER();
}

int main(void)
{
    static char room[64 * 1024];
    stack_t stack = {.ss_sp = room, .ss_size = sizeof room};
    CHECK(sigaltstack(&stack, NULL) == 0);
    handle(SIGSEGV, on_overflow, SA_ONSTACK);
    static int rounds;
    for (; rounds < 3; rounds++) {
        if (!sigsetjmp(safety, 1))
            bottomless();
        recover();
    }
    return 0;
}
