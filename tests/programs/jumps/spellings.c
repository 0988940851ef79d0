/* Each spelling of setjmp and longjmp ends the frames it skips and keeps its own meaning.
 *
 * also: gcc static, clang static -O0, gcc linked -D_FORTIFY_SOURCE=2,
 *   gcc static -D_FORTIFY_SOURCE=2, clang preload -D_FORTIFY_SOURCE=2, gcc pg
 * tree:
 *   main 1
 *     middle 5
 *       leap 5
 *     landed 5
 * sql: SELECT count(*) FROM kept_calls WHERE ended = 'unwound' => 10
 */
#include "tests/programs/program.h"

enum spelling {
    PLAIN,
    UNDERSCORE,
    SIGNAL
};

static sigjmp_buf target;

TRACED void leap(enum spelling spelling)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    if (spelling == PLAIN)
        longjmp(target, 7);
    if (spelling == UNDERSCORE)
        _longjmp(target, 0);
    siglongjmp(target, -3);
}

TRACED void middle(enum spelling spelling)
{
    leap(spelling);
    BARRIER();
}

TRACED void landed(int still_blocked)
{
    sigset_t none;
    sigset_t before;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, &before);
    CHECK(sigismember(&before, SIGUSR1) == still_blocked);
}

#define TRY(set, spelling, value, still_blocked) \
    switch (set) { \
    case 0: \
        middle(spelling); \
        abort(); \
    case value: \
        landed(still_blocked); \
        break; \
    default: \
        abort(); \
    }

int main(void)
{
    TRY(setjmp(target), PLAIN, 7, 1)
#ifdef __GLIBC__
    /* The function, unlike the macro, saves the signal mask. */
    TRY((setjmp)(target), PLAIN, 7, 0)
#else
    TRY((setjmp)(target), PLAIN, 7, 1)
#endif
    TRY(_setjmp(target), UNDERSCORE, 1, 1)
    TRY(sigsetjmp(target, 0), SIGNAL, -3, 1)
    TRY(sigsetjmp(target, 1), SIGNAL, -3, 0)
    return 0;
}
