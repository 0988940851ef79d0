/* pthread_exit ends a thread's frames, main's too, and later destructors are roots.
 *
 * also: gcc static, gcc linked -fexceptions
 * tree:
 *   main 1
 *     quit 1
 *   survivor 1
 *     step 300000
 *     quit 1
 *   drop_value 2
 * sql: SELECT count(*) FROM kept_calls WHERE ended = 'unfinished' => 0
 * sql: SELECT exit_code FROM processes => 0
 */
#include "tests/programs/program.h"

static pthread_key_t key;
static pthread_t main_thread;

LEAF(step)

TRACED void drop_value(void *value)
{
    CHECK(value == &key);
}

TRACED void quit(void)
{
    pthread_setspecific(key, &key);
    pthread_exit(&key);
}

TRACED void *survivor(void *unused)
{
    CHECK(join_thread(main_thread) == &key);
    REPEAT (MANY)
        step();
    quit();
    return unused;
}

int main(void)
{
    pthread_key_create(&key, drop_value);
    main_thread = pthread_self();
    start_thread(survivor, NULL);
    quit();
}
