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
#define STAGES(DO) \
    DO(1) \
    DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15) \
        DO(16) DO(17) DO(18) DO(19) DO(20)
#define CALL(number) stage_##number((number) == 7 && argc > 1 ? 130000 : 100000);

STAGES(STAGE)

int main(int argc, char **argv)
{
    (void)argv;
    for (int round = 0; round < 20; round++) {
        STAGES(CALL)
    }
    return 0;
}
