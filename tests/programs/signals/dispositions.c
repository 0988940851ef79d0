/* The program sees the dispositions, mask and alternate stack that it would untraced.
 *
 * also: gcc static
 * tree:
 *   main 1
 *     inspect 2
 *     on_signal 9
 *   inspect 1
 */
#include "tests/programs/program.h"

static const int numbers[] = {SIGSEGV, SIGBUS,  SIGFPE, SIGILL, SIGABRT,
                              SIGTRAP, SIGTERM, SIGSYS, SIGALRM};
enum {
    SIGNALS = sizeof numbers / sizeof *numbers
};

sighandler_t bsd_signal(int number, sighandler_t handler);

static sighandler_t (*const spellings[])(int, sighandler_t) = {bsd_signal, sysv_signal,
                                                               __sysv_signal, ssignal};

TRACED void on_signal(int number)
{
    CHECK(number > 0);
}

TRACED void *inspect(void *unused)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int i = 0; i < SIGNALS; i++) {
        struct sigaction action;
        CHECK(sigaction(numbers[i], NULL, &action) == 0);
        CHECK(action.sa_handler == SIG_DFL);
        CHECK((action.sa_flags & (SA_SIGINFO | SA_ONSTACK | SA_RESETHAND)) == 0);
        CHECK(!sigismember(&mask, numbers[i]));
    }
    stack_t stack;
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
    return unused;
}

int main(void)
{
    inspect(NULL);
    join_thread(start_thread(inspect, NULL));
    for (int i = 0; i < SIGNALS; i++) {
        CHECK(signal(numbers[i], on_signal) == SIG_DFL);
        raise(numbers[i]);
        CHECK(signal(numbers[i], SIG_IGN) == on_signal);
        raise(numbers[i]);
        CHECK(signal(numbers[i], SIG_DFL) == SIG_IGN);
        for (size_t j = 0; j < sizeof spellings / sizeof *spellings; j++) {
            CHECK(spellings[j](numbers[i], on_signal) == SIG_DFL);
            CHECK(spellings[j](numbers[i], SIG_DFL) == on_signal);
        }
    }
    inspect(NULL);
    return 0;
}
