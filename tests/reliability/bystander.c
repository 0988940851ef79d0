/* Makes calls in two threads, prints a line, waits for the end of its input, and makes more. Its
 * argument says what it does about signals; it checks that they behave as they would untraced. */
#include "tests/programs/program.h"

LEAF(step)

static const char *habit;
static sigjmp_buf recovery;
static volatile int bus_errors;
static pthread_barrier_t barrier;

UNTRACED int has_habit(const char *name)
{
    return strcmp(habit, name) == 0;
}

TRACED void on_bus_error(int number)
{
    bus_errors++;
    siglongjmp(recovery, number);
}

TRACED void make_calls(int unused)
{
    (void)unused;
    REPEAT (MANY)
        step();
}

TRACED void *work(void *unused)
{
    make_calls(0);
    pthread_barrier_wait(&barrier);
    while (has_habit("is busy") && !__atomic_load_n(&bus_errors, __ATOMIC_RELAXED))
        step();
    pthread_barrier_wait(&barrier);
    make_calls(0);
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    CHECK(sigismember(&mask, SIGBUS) == has_habit("blocks"));
    return unused;
}

TRACED void check_own_bus_error(void)
{
    struct sigaction action;
    CHECK(sigaction(SIGBUS, NULL, &action) == 0 && action.sa_handler == on_bus_error);
    CHECK(!(action.sa_flags & SA_SIGINFO) && bus_errors == 0);
    volatile char *empty = mmap(NULL, 1, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
    if (!sigsetjmp(recovery, 1))
        (void)*empty;
    CHECK(bus_errors == 1 && signal(SIGBUS, SIG_DFL) == on_bus_error);
}

TRACED void check_sent_signal_waits(const sigset_t *all)
{
    int number = 0;
    CHECK(kill(getpid(), SIGBUS) == 0);
    make_calls(0);
    CHECK(sigwait(all, &number) == 0 && number == SIGBUS);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    habit = argv[1];
    struct sigaction masking = {.sa_handler = make_calls};
    sigfillset(&masking.sa_mask);
    CHECK(sigaction(SIGUSR1, &masking, NULL) == 0 && sigaction(SIGUSR1, NULL, &masking) == 0);
    CHECK(sigismember(&masking.sa_mask, SIGBUS));
    if (has_habit("handles"))
        handle(SIGBUS, on_bus_error, 0);
    if (has_habit("ignores"))
        CHECK(signal(SIGBUS, SIG_IGN) == SIG_DFL && raise(SIGBUS) == 0);
    if (has_habit("blocks"))
        sigprocmask(SIG_BLOCK, &masking.sa_mask, NULL);
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t thread = start_thread(work, NULL);
    pthread_barrier_wait(&barrier);
    report("ready", 1);
    while (fgetc(stdin) != EOF)
        BARRIER();
    if (has_habit("is in a handler"))
        CHECK(raise(SIGUSR1) == 0);
    if (has_habit("is terminated"))
        CHECK(raise(SIGTERM) == 0);
    bus_errors += has_habit("is busy");
    pthread_barrier_wait(&barrier);
    make_calls(0);
    join_thread(thread);
    if (has_habit("handles"))
        check_own_bus_error();
    if (has_habit("blocks"))
        check_sent_signal_waits(&masking.sa_mask);
    report("done", 1);
    return 7;
}
