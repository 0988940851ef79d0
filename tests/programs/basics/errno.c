/* errno passes through every hook: the first of a thread or child, and those that write.
 *
 * also: gcc pg, gcc static
 * sql: SELECT calls FROM function_stats WHERE name = 'swap_errno' => 900000
 */
#include "tests/programs/program.h"

TRACED void swap_errno(int expected, int next)
{
    CHECK(errno == expected);
    errno = next;
}

UNTRACED void *churn(void *unused)
{
    REPEAT (MANY) {
        errno = EDOM;
        swap_errno(EDOM, ERANGE);
        CHECK(errno == ERANGE);
    }
    return unused;
}

int main(void)
{
    CHECK(errno == 0);
    churn(NULL);
    join_thread(start_thread(churn, NULL));
    pid_t child = fork();
    if (child == 0)
        churn(NULL);
    else
        CHECK(status_of(child) == 0);
    return 0;
}
