/* An exception that nobody catches aborts with the stack of its throw.
 *
 * ends: SIGABRT
 * stderr: terminate called
 * sql: SELECT name FROM kept_calls WHERE ended = 'unfinished' ORDER BY depth => main, load, reject
 * sql: SELECT signal FROM processes => 6
 */
#include "tests/programs/program.h"

TRACED void reject()
{
    throw 1;
}

TRACED void load()
{
    reject();
    BARRIER();
}

int main()
{
    load();
    return 0;
}
