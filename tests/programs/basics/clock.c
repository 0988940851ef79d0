/* Times agree with the program's own clock, in a run too short for more than one chunk.
 *
 * sql: SELECT duration_ns BETWEEN {inside} * 0.99 AND {outside} * 1.01
 *   FROM kept_calls WHERE name = 'nap' => 1
 * sql: SELECT total_ns >= 39e6, self_ns = total_ns FROM function_stats WHERE name = 'nap' => 1|1
 */
#include "tests/programs/program.h"

TRACED long nap(void)
{
    long start_ns = now_ns();
    usleep(40000);
    return now_ns() - start_ns;
}

int main(void)
{
    long start_ns = now_ns();
    long inside_ns = nap();
    report("outside", now_ns() - start_ns);
    report("inside", inside_ns);
    return 0;
}
