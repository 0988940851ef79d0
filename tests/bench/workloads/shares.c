/* About a second, shared unequally by functions that each take far less than a sampled tick. */
static volatile unsigned long state = 1;

#define PART(name, steps) \
    __attribute__((noinline)) static void name(void) \
    { \
        unsigned long value = state; \
        for (int step = 0; step < (steps); step++) \
            value = value * value + (steps); \
        state = value; \
    }

PART(half, 5000)
PART(quarter, 2500)
PART(eighth, 1250)
PART(fifteenth, 680)
PART(eighteenth, 570)

int main(void)
{
    for (int round = 0; round < 80000; round++) {
        half();
        quarter();
        eighth();
        fifteenth();
        eighteenth();
    }
    return 0;
}
