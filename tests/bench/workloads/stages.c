/* Twenty stages of equal work. With an argument, one of them does 30% more. */
static volatile unsigned long state = 1;

#define STAGE(number) \
    static void stage_##number(long steps) \
    { \
        unsigned long value = state; \
        while (steps-- > 0) \
            value = value * value + (number); \
        state = value; \
    }
#define FIVE(DO, tens) DO(tens##1) DO(tens##2) DO(tens##3) DO(tens##4) DO(tens##5)
#define STAGES(DO) FIVE(DO, 1) FIVE(DO, 2) FIVE(DO, 3) FIVE(DO, 4)
#define CALL(number) stage_##number((number) == 22 && argc > 1 ? 130000 : 100000);

STAGES(STAGE)

int main(int argc, char **argv)
{
    (void)argv;
    for (int round = 0; round < 20; round++) {
        STAGES(CALL)
    }
    return 0;
}
