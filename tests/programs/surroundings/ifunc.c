/* An instrumented resolver runs before the runtime, or even thread storage, is ready.
 *
 * also: gcc static, gcc linked -Wl,-z,now
 * sql: SELECT calls FROM call_paths WHERE path = 'main;chosen' => 2
 */
#include "tests/programs/program.h"

LEAF(chosen)

__attribute__((used)) static void (*resolve(void))(void)
{
    return chosen;
}

void dispatched(void) __attribute__((ifunc("resolve")));

int main(void)
{
    dispatched();
    dispatched();
    return 0;
}
