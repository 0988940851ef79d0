/* Plain calls give one tree however the program is built and linked.
 *
 * also: gcc preload -O0, clang linked -O0, gcc static, clang static, gcc pg, gcc pg -O0,
 *   gcc linked -fno-pie -no-pie, clang preload -fno-pie -no-pie, gcc pg -fno-pie -no-pie,
 *   gcc linked -flto, gcc static -flto, gcc preload -flto, gcc pg -flto,
 *   clang linked -Wl,--as-needed, gcc linked -Wl,--gc-sections -ffunction-sections,
 *   gcc linked -fuse-ld=gold, gcc preload -fno-plt -Wl,-z,now, gcc pg -fcf-protection
 * tree:
 *   main 1
 *     parse 2
 *       token 6
 *     even 1
 *       odd 1
 *         even 1
 *           token 1
 * sql: SELECT exit_code, signal FROM processes => 0|None
 * sql: SELECT DISTINCT ended FROM kept_calls => return
 * sql: SELECT count(*) FROM anomalies => 0
 */
#include "tests/programs/program.h"

LEAF(token)

TRACED void parse(void)
{
    REPEAT (3)
        token();
    BARRIER();
}

TRACED void odd(int left);

TRACED void even(int left)
{
    if (left == 0)
        token();
    else
        odd(left - 1);
    BARRIER();
}

TRACED void odd(int left)
{
    even(left - 1);
    BARRIER();
}

int main(void)
{
    parse();
    even(2);
    parse();
    return 0;
}
