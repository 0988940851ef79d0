/* Threads with the smallest stack, of which the program takes 4 KB, start, write and jump.
 *
 * also: gcc pg
 * tree:
 *   cramped 2
 *     step 600000
 *     give_up 2
 */
#include "tests/programs/program.h"

LEAF(step)

TRACED void give_up(jmp_buf target)
{
    longjmp(target, 1);
}

TRACED void *cramped(void *unused)
{
    volatile char ballast[4096] = {0};
    REPEAT (MANY)
        step();
    jmp_buf target;
    if (!setjmp(target))
        give_up(target);
    CHECK(ballast[0] == 0);
    return unused;
}

/* Untraced, so that the very first hook of the process runs on a small stack. */
__attribute__((no_instrument_function)) int main(void)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    REPEAT (2) {
        pthread_t thread;
        CHECK(pthread_create(&thread, &attributes, cramped, NULL) == 0);
        join_thread(thread);
    }
    return 0;
}
