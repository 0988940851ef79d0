/* A thread has its own id, and the last name that it was given.
 *
 * also: gcc static
 * sql: SELECT name, kind FROM threads WHERE tid = {early} => early|thread
 * sql: SELECT name FROM threads WHERE tid = {late} => l'été
 * sql: SELECT count(*) FROM threads, processes WHERE tid = pid => 1
 */
#include "tests/programs/program.h"

LEAF(step)

TRACED void *named_first(void *unused)
{
    pthread_setname_np(pthread_self(), "early");
    report("early", gettid());
    step();
    return unused;
}

TRACED void *named_last(void *unused)
{
    REPEAT (MANY)
        step();
    report("late", gettid());
    pthread_setname_np(pthread_self(), "l'été");
    return unused;
}

int main(void)
{
    join_thread(start_thread(named_first, NULL));
    join_thread(start_thread(named_last, NULL));
    return 0;
}
