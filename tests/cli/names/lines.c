/* Calls of every shape. A comment "caller > callee" marks the line to be reported for one. */
#include "lines.h"

#include <signal.h>
#include <stdlib.h>

CALLED void leaf(void)
{
    work++;
}

INLINED void inner(void)
{
    leaf();        /* inner > leaf */
    from_header(); /* inner > from_header */
}

INLINED void outer(void)
{
    inner(); /* outer > inner */
    work++;
    inner(); /* outer > inner */
}

UNTRACED INLINED void hidden_inner(void)
{
    leaf();
    from_header();
}

UNTRACED INLINED void hidden_outer(void)
{
    hidden_inner();
}

UNTRACED CALLED void hidden_host(void)
{
    from_header();
    work++;
}

static inline int fibonacci(int n) /* NOLINT(misc-no-recursion) */
{
    if (n < 2)
        return n;
    int last = fibonacci(n - 1);    /* fibonacci > fibonacci */
    return last + fibonacci(n - 2); /* fibonacci > fibonacci */
}

static int compare(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

static void handle(int number)
{
    work += number;
}

int main(void)
{
    int numbers[] = {3, 1, 2};
    leaf();                         /* main > leaf */
    outer();                        /* main > outer */
    hidden_outer();                 /* main > leaf, main > from_header */
    hidden_host();                  /* main > from_header */
    work = fibonacci(work % 2 + 8); /* main > fibonacci */
    qsort(numbers, 3, sizeof *numbers, compare);
    signal(SIGUSR1, handle);
    raise(SIGUSR1);
    return 0;
}
