/* What the statements of a random program do. Only the two signal handlers and `filler` are
 * traced. Each action first asks its Scope whether it is safe there. */
#ifndef TESTS_RANDOM_ACTIONS_H
#define TESTS_RANDOM_ACTIONS_H

#include "tests/random/ledger.h"

/* clang is given -finstrument-functions-after-inlining, so what it inlines is not traced. */
#ifdef __clang__
#define INLINABLE TRACED
#else
#define INLINABLE __attribute__((unused)) static inline
#endif

enum Permission {
    THROW_INT = 1,
    THROW_DOUBLE = 2,
    EXIT_THREAD = 4,
    USE_LIBC = 8, /* what a handler that may interrupt anything must not do */
};

struct Target {
    sigjmp_buf buffer;
    Target *outer;
};

struct Scope {
    Path *path;
    Target *target;
    int levels_left;
    unsigned permissions;
};

using Function = void(Scope);

enum {
    MAX_THREADS = 12,
    MAX_LEVELS = 14,
    CALLS_PER_THREAD = 400,
    CALLS_PER_TIMER = 6
};

static thread_local uint64_t random_state;
static thread_local int calls_left;

UNTRACED bool chance(unsigned percent)
{
    random_state = random_state * 6364136223846793005U + 1;
    return (random_state >> 33) % 100 < percent;
}

UNTRACED void enter(Scope *scope, const char *name)
{
    scope->path = ledger_count(scope->path, name);
    scope->levels_left--;
}

UNTRACED bool may_call(const Scope &scope)
{
    return scope.levels_left > 0 && calls_left-- > 0;
}

UNTRACED Scope permitting(Scope scope, unsigned permission)
{
    scope.permissions |= scope.permissions & USE_LIBC ? permission : 0;
    return scope;
}

/* For a destructor or a catch, which nothing may leave but a return. */
UNTRACED Scope confined(Scope scope)
{
    return {scope.path, nullptr, scope.levels_left, scope.permissions & USE_LIBC};
}

UNTRACED Scope targeting(Scope scope, Target *target)
{
    target->outer = scope.target;
    scope.target = target;
    return scope;
}

UNTRACED Target *some_target(const Scope &scope)
{
    Target *target = scope.target;
    while (target->outer && chance(30))
        target = target->outer;
    return target;
}

TRACED void filler(Scope scope)
{
    enter(&scope, "filler");
    BARRIER();
}

/* Moves the ends of chunks to ever different places in the program. */
UNTRACED void fill(const Scope &scope, int calls)
{
    REPEAT (scope.permissions &USE_LIBC ? calls : 1)
        filler(scope);
}

struct Guard {
    Scope scope;
    Function *function;

    __attribute__((no_instrument_function, noinline)) ~Guard()
    {
        if (may_call(scope))
            function(confined(scope));
    }
};

static thread_local Scope raised_in;
static thread_local Function *raised_for;

TRACED void on_raise(int /*number*/)
{
    Scope scope = raised_in;
    scope.permissions &= USE_LIBC;
    enter(&scope, "on_raise");
    raised_for(scope);
    BARRIER();
}

UNTRACED void call_in_handler(const Scope &scope, Function *function)
{
    if (!(scope.permissions & USE_LIBC) || !may_call(scope))
        return;
    raised_in = scope;
    raised_for = function;
    raise(SIGUSR1);
}

static Function *timer_function;

/* It cannot know what it interrupted, so its paths start here. */
TRACED void on_timer(int /*number*/)
{
    static thread_local Path *root;
    root = root ? root : ledger_new_root();
    Scope scope = {root, nullptr, 4, 0};
    enter(&scope, "on_timer");
    uint64_t interrupted_state = random_state;
    int interrupted_calls_left = calls_left;
    calls_left = CALLS_PER_TIMER;
    timer_function(scope);
    random_state = interrupted_state;
    calls_left = interrupted_calls_left;
}

struct Job {
    Function *function;
    uint64_t seed;
    unsigned permissions;
    pthread_t thread;
};

static Job jobs[MAX_THREADS];
static int jobs_wanted;

UNTRACED void *run_job(void *argument)
{
    const Job *job = static_cast<Job *>(argument);
    Scope scope = {ledger_new_root(), nullptr, MAX_LEVELS, job->permissions};
    random_state = job->seed;
    for (calls_left = CALLS_PER_THREAD; may_call(scope);)
        job->function(scope);
    return nullptr;
}

UNTRACED void call_in_thread(const Scope &scope, Function *function)
{
    if (!(scope.permissions & USE_LIBC))
        return;
    int index = __atomic_fetch_add(&jobs_wanted, 1, __ATOMIC_SEQ_CST);
    if (index < MAX_THREADS) {
        jobs[index] = {function, random_state + index, USE_LIBC | EXIT_THREAD, {}};
        jobs[index].thread = start_thread(run_job, &jobs[index]);
    }
}

/* Runs one seed's program in a process of its own, and prints its ledger. */
UNTRACED void run_program(uint64_t seed, Function *first, Function *on_each_timer)
{
    pid_t child = fork();
    if (child != 0) {
        CHECK(status_of(child) == 0);
        return;
    }
    timer_function = on_each_timer;
    handle(SIGUSR1, on_raise, SA_NODEFER);
    handle(SIGALRM, on_timer, SA_RESTART);
    timer_t timer = start_timer(SIGALRM, 150000);
    Job job = {first, seed, USE_LIBC, {}};
    run_job(&job);
    /* A thread's creator comes before it, so each entry is whole by the time it is read. */
    for (int i = 0; i < MAX_THREADS && i < __atomic_load_n(&jobs_wanted, __ATOMIC_SEQ_CST); i++)
        join_thread(jobs[i].thread);
    timer_delete(timer);
    ledger_print();
    exit(0);
}

#endif
