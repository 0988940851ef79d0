/* The writing of a chunk is a gap, and a call's gaps are no part of its total.
 *
 * builds: gcc linked
 * sql: SELECT gap_ns > 0 FROM kept_calls WHERE name = 'main' => 1
 * sql: SELECT total_ns = duration_ns - gap_ns FROM function_stats JOIN kept_calls
 *   USING (function_id) WHERE depth = 0 => 1
 */
#include "tests/programs/program.h"

LEAF(step)

int main(void)
{
    REPEAT (4 * MANY)
        step();
    return 0;
}
