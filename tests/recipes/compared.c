/* For tracing with both uftrace and tranalyze: two threads, recursion and a sleep. */
#include <pthread.h>
#include <unistd.h>

static void lex(void)
{
}

static void nap(void)
{
    usleep(20000);
}

static void parse(void)
{
    lex();
    nap();
    lex();
}

static void descend(int levels) /* NOLINT(misc-no-recursion) */
{
    if (levels > 0)
        descend(levels - 1);
    lex();
}

static void *work(void *nothing)
{
    parse();
    return nothing;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    parse();
    descend(2);
    return 0;
}
