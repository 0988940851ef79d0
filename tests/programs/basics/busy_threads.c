/* Threads write chunks at the same time, also under the sanitizers.
 *
 * also: gcc linked -fsanitize=address, gcc preload -fsanitize=address,
 *   clang linked -fsanitize=address, clang preload -fsanitize=address,
 *   gcc linked -fsanitize=undefined, clang preload -fsanitize=undefined,
 *   gcc linked -fsanitize=thread, gcc preload -fsanitize=thread, clang linked -fsanitize=thread
 * tree:
 *   main 1
 *   worker 4
 *     step 1200000
 *     give_up 4
 *     recovered 4
 */
#include "tests/programs/program.h"

LEAF(step)
LEAF(recovered)

TRACED void give_up(jmp_buf target)
{
    longjmp(target, 1);
}

TRACED void *worker(void *unused)
{
    REPEAT (MANY)
        step();
    jmp_buf target;
    if (!setjmp(target))
        give_up(target);
    recovered();
    return unused;
}

int main(void)
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        threads[i] = start_thread(worker, NULL);
    for (int i = 0; i < 4; i++)
        join_thread(threads[i]);
    return 0;
}
