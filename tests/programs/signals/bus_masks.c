/* However a mask comes about, SIGBUS is blocked in it just when it would be untraced.
 *
 * also: gcc static
 * sql: SELECT calls FROM function_stats WHERE name = 'on_bus_error' => 5
 */
#include "tests/programs/program.h"

static sigset_t all, none;
static sigjmp_buf target;
static volatile int handled;

UNTRACED int is_blocked(int number)
{
    sigset_t mask;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
    return sigismember(&mask, number);
}

UNTRACED void change_one(int how, int number)
{
    sigset_t one = none;
    sigaddset(&one, number);
    CHECK(pthread_sigmask(how, &one, NULL) == 0);
}

TRACED void on_bus_error(int number, siginfo_t *information, void *context)
{
    CHECK(context && is_blocked(number) && is_blocked(SIGUSR2));
    handled++;
    if (information->si_code > 0)
        siglongjmp(target, 1);
}

TRACED void under_a_full_mask(int number)
{
    CHECK(is_blocked(number) && is_blocked(SIGBUS));
    CHECK(raise(SIGBUS) == 0 && handled == 0);
}

TRACED void check_handlers_mask(void)
{
    struct sigaction action = {.sa_handler = under_a_full_mask, .sa_mask = all};
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0 && raise(SIGUSR1) == 0);
    CHECK(handled == 1 && !is_blocked(SIGBUS));
}

TRACED void check_masks_put_back(void)
{
    sigprocmask(SIG_SETMASK, &all, NULL);
    if (!sigsetjmp(target, 1)) {
        sigprocmask(SIG_SETMASK, &none, NULL);
        siglongjmp(target, 1);
    }
    CHECK(is_blocked(SIGBUS));
    if (vfork() == 0) {
        sigprocmask(SIG_SETMASK, &none, NULL);
        _exit(0);
    }
    CHECK(wait(NULL) > 0 && is_blocked(SIGBUS));
}

UNTRACED void *check_inherited(void *depth)
{
    CHECK(is_blocked(SIGBUS));
    return depth ? join_thread(start_thread(check_inherited, NULL)) : NULL;
}

UNTRACED void *send_and_take(void *unused)
{
    siginfo_t information;
    CHECK(kill(getpid(), SIGBUS) == 0 && sigwaitinfo(&all, &information) == SIGBUS);
    CHECK(information.si_pid == getpid());
    return unused;
}

TRACED void check_pending_signals(void)
{
    CHECK(raise(SIGBUS) == 0 && handled == 1);
    CHECK(sigsuspend(&none) < 0 && handled == 2);
    sigprocmask(SIG_SETMASK, &all, NULL);
    change_one(SIG_UNBLOCK, SIGSEGV);
    CHECK(is_blocked(SIGBUS) && raise(SIGBUS) == 0 && handled == 2);
    sigprocmask(SIG_SETMASK, &all, NULL);
    change_one(SIG_UNBLOCK, SIGBUS);
    CHECK(handled == 3 && !is_blocked(SIGBUS));
}

UNTRACED void *fault(void *unused)
{
    volatile char *empty = mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
    if (!sigsetjmp(target, 1))
        (void)*empty;
    return unused;
}

TRACED void check_own_faults(void)
{
    join_thread(start_thread(fault, NULL));
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (!sigsetjmp(target, 1)) {
        sigprocmask(SIG_SETMASK, &all, NULL);
        siglongjmp(target, 1);
    }
    change_one(SIG_BLOCK, SIGSEGV);
    CHECK(!is_blocked(SIGBUS));
    fault(NULL);
    CHECK(handled == 5);
}

int main(void)
{
    sigfillset(&all);
    sigemptyset(&none);
    struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    sigaddset(&action.sa_mask, SIGUSR2);
    CHECK(sigaction(SIGBUS, &action, NULL) == 0);
    check_handlers_mask();
    check_masks_put_back();
    signal(SIGCHLD, SIG_IGN); /* drops the one that is pending */
    join_thread(start_thread(check_inherited, &all));
    join_thread(start_thread(send_and_take, NULL));
    check_pending_signals();
    check_own_faults();
    return 0;
}
