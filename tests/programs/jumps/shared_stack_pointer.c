/* Inlined frames, alloca and untraced frames all blur the stack pointer; jumps still land right.
 *
 * also: clang linked -O0
 * tree:
 *   main 1
 *     host 1
 *       guest 2
 *         inner_guest 2
 *       landed 2
 *     compare 1
 *     landed 1
 */
#include "tests/programs/program.h"

#include <alloca.h>

static jmp_buf target;
static void *volatile escaped;

LEAF(landed)

INLINED void inner_guest(void)
{
    longjmp(target, 1);
}

INLINED void guest(void)
{
    inner_guest();
}

TRACED void host(size_t bytes)
{
    if (!setjmp(target))
        guest();
    landed();
    escaped = alloca(bytes);
    if (!setjmp(target))
        guest();
    landed();
    escaped = NULL;
}

TRACED int compare(const void *left, const void *right)
{
    longjmp(target, left != right);
}

UNTRACED void sort_or_give_up(void)
{
    int numbers[] = {2, 1};
    if (!setjmp(target))
        qsort(numbers, 2, sizeof *numbers, compare);
    landed();
    BARRIER();
}

int main(void)
{
    host(4096);
    sort_or_give_up();
    return 0;
}
