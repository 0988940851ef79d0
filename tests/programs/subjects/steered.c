/* Runs the scene that its first argument names. */
#include "tests/programs/program.h"

#include <sys/prctl.h>
#include <tranalyze/trace.h>

LEAF(leaf)
LEAF(before)
LEAF(during)
LEAF(after)
LEAF(last)

static sem_t ready, go;

TRACED void nap(long milliseconds)
{
    usleep((useconds_t)milliseconds * 1000);
    BARRIER();
}

TRACED void middle(void)
{
    leaf();
    leaf();
    BARRIER();
}

TRACED void outer(void)
{
    middle();
    leaf();
    BARRIER();
}

TRACED void descend(int levels, void (*bottom)(void))
{
    if (levels > 0)
        descend(levels - 1, bottom);
    else
        bottom();
    BARRIER();
}

UNTRACED pthread_t spawn(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, argument) == 0);
    return thread;
}

/* ---- Start and stop. ---- */

TRACED void start_here(void)
{
    trace_start();
    during();
    BARRIER();
}

TRACED void stop_here(void)
{
    trace_stop();
    after();
    BARRIER();
}

TRACED void block(void)
{
    before();
    descend(1, start_here);
    during();
    descend(2, stop_here);
    nap(300);
    descend(0, start_here);
}

TRACED void *sleeper(void *unused)
{
    sem_post(&ready);
    sem_wait(&go);
    return unused;
}

TRACED void sleepers(void)
{
    pthread_t woken = spawn(sleeper, NULL);
    sem_wait(&ready);
    spawn(sleeper, NULL);
    sem_wait(&ready);
    REPEAT (2) {
        trace_stop();
        nap(300);
        trace_start();
    }
    REPEAT (2)
        sem_post(&go);
    pthread_join(woken, NULL);
}

TRACED void ends_paused(void)
{
    spawn(sleeper, NULL);
    sem_wait(&ready);
    trace_stop();
    nap(400);
}

static ucontext_t home, away;

TRACED void in_fiber(void)
{
    start_here();
    swapcontext(&away, &home);
}

TRACED void fiber(void)
{
    static char stack[1 << 16];
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&away, in_fiber, 0);
    trace_stop();
    swapcontext(&home, &away);
    after();
}

static volatile long handled;

TRACED void toggle(int signal)
{
    (void)signal;
    if (handled++ % 2)
        trace_stop();
    else
        trace_start();
    leaf();
    BARRIER();
}

TRACED void toggled(void)
{
    CHECK(signal(SIGALRM, toggle) != SIG_ERR);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    while (handled < 2000)
        outer();
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}

/* Answers each line of its input with one call, and so can be steered between them. */
TRACED void serve(void)
{
    char line[16];
    while (puts("ready") >= 0 && fflush(stdout) == 0 && fgets(line, sizeof line, stdin)) {
        if (*line == 'b')
            before();
        else if (*line == 'd')
            during();
        else if (*line == 'a')
            after();
        else
            nap(20);
    }
}

/* ---- Threads. ---- */

TRACED void *named(void *name)
{
    before();
    prctl(PR_SET_NAME, name);
    during();
    trace_thread_remove(0);
    after();
    trace_thread_add(gettid());
    last();
    return NULL;
}

TRACED void threads(void)
{
    pthread_join(spawn(named, "pool-1"), NULL);
    pthread_join(spawn(named, "other"), NULL);
}

/* ---- Filters and short calls. ---- */

TRACED void tree(void)
{
    outer();
    middle();
    leaf();
    BARRIER();
}

static jmp_buf target;

TRACED void jump(void)
{
    longjmp(target, 1);
}

TRACED void catcher(void)
{
    if (!setjmp(target))
        descend(3, jump);
    after();
    BARRIER();
}

static volatile int handed;

TRACED int third(int value)
{
    return handed += value;
}

TRACED int second(int value)
{
    TAIL_CALL third(value + 1);
}

TRACED int first(int value)
{
    TAIL_CALL second(value + 1);
}

TRACED void chain(void)
{
    first(1);
    first(2);
    after();
    BARRIER();
}

TRACED void outliers(void)
{
    REPEAT (3) {
        for (int i = 0; i < MANY / 10; i++) {
            outer();
            catcher();
            chain();
        }
        nap(120);
    }
}

/* ---- The ring. ---- */

TRACED void churn(void)
{
    REPEAT (4 * MANY)
        outer();
    last();
}

TRACED void *quiet(void *unused)
{
    before();
    return sleeper(unused);
}

TRACED void churn_and_die(void)
{
    churn();
    const char *signal = getenv("SIGNAL");
    if (signal)
        CHECK(raise((int)strtol(signal, NULL, 10)) == 0);
    CHECK(trace_snapshot("inside.bin") == 0);
    CHECK(trace_snapshot("program") == -1 && errno == EEXIST);
    CHECK(trace_snapshot("trace.bin") == -1 && errno == EBUSY);
    after();
}

TRACED void flight(void)
{
    REPEAT (20) {
        spawn(quiet, NULL);
        sem_wait(&ready);
    }
    descend(2, churn_and_die);
}

TRACED void crowd(void)
{
    churn();
    REPEAT (300) {
        spawn(quiet, NULL);
        sem_wait(&ready);
    }
    churn();
}

TRACED void forks(void)
{
    REPEAT (1500) {
        if (fork() == 0) {
            during();
            CHECK(raise(SIGKILL) == 0);
        }
        wait(NULL);
    }
}

TRACED void endless(void)
{
    CHECK(puts("ready") >= 0 && fflush(stdout) == 0);
    for (;;)
        outer();
}

TRACED void outlive(void)
{
    if (fork() == 0)
        serve();
}

int main(int argc, char **argv)
{
#define SCENE(name) {#name, name},
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {SCENE(block) SCENE(sleepers) SCENE(ends_paused) SCENE(fiber) SCENE(toggled)
                      SCENE(serve) SCENE(threads) SCENE(tree) SCENE(catcher) SCENE(chain)
                          SCENE(outliers) SCENE(churn) SCENE(flight) SCENE(crowd) SCENE(forks)
                              SCENE(endless) SCENE(outlive)};
    sem_init(&ready, 0, 0);
    sem_init(&go, 0, 0);
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(scenes[i].name, argv[1]) == 0)
            scenes[i].run();
    return 0;
}
