/* Nothing but calls: the cost of the hooks with no work to hide behind. */
#include <stdint.h>
#include <stdio.h>

__attribute__((noinline)) static uint32_t scramble(uint32_t value)
{
    return value * 69069 + 1;
}

int main(void)
{
    uint32_t value = 0;
    for (int i = 0; i < 20000000; i++)
        value = scramble(value);
    printf("%u\n", value);
    return 0;
}
