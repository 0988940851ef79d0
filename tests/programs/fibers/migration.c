/* A fiber that two live threads take turns to run keeps one tree.
 *
 * tree:
 *   main 1
 *   carrier 2
 *   traveller 1
 *     journey 1
 *       leg 40
 *         step 400000
 * sql: SELECT count(*) FROM threads WHERE kind = 'fiber' => 1
 * sql: SELECT ended FROM kept_calls WHERE name = 'journey' => return
 */
#include "tests/programs/program.h"

static ucontext_t fiber;
static ucontext_t carrier_context;
static sem_t turns[2];

LEAF(step)

TRACED void leg(int last)
{
    REPEAT (10000)
        step();
    if (!last)
        swapcontext(&fiber, &carrier_context);
}

TRACED void journey(void)
{
    for (int i = 1; i <= 40; i++)
        leg(i == 40);
}

TRACED void traveller(void)
{
    journey();
}

TRACED void *carrier(void *argument)
{
    intptr_t self = (intptr_t)argument;
    REPEAT (20) {
        sem_wait(&turns[self]);
        swapcontext(&carrier_context, &fiber);
        sem_post(&turns[!self]);
    }
    return NULL;
}

int main(void)
{
    prepare_fiber(&fiber, &carrier_context);
    makecontext(&fiber, traveller, 0);
    sem_init(&turns[0], 0, 1);
    sem_init(&turns[1], 0, 0);
    pthread_t first = start_thread(carrier, (void *)0);
    pthread_t second = start_thread(carrier, (void *)1);
    join_thread(first);
    join_thread(second);
    return 0;
}
