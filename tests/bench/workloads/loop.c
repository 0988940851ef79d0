/* Nothing but calls, as many as its argument: the cost of the hooks with no work to hide behind. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) static uint32_t scramble(uint32_t value)
{
    return value * 69069 + 1;
}

int main(int argc, char **argv)
{
    uint32_t value = 0;
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--)
        value = scramble(value);
    printf("%u\n", value);
    return 0;
}
