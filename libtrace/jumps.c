/* Follows setjmp and longjmp, in all their spellings. */
#include "libtrace/landing.h"
#include "libtrace/real.h"

void jumps_before_setjmp(char *buffer);
void __longjmp_chk(jmp_buf buffer, int value) __attribute__((noreturn));

enum {
#ifdef __GLIBC__
    SPARE_HALF = ARCH_JUMP_SPARE_HALF,
    SPARE_FIRST = ARCH_JUMP_SPARE_FIRST,
    SPARE_SECOND = ARCH_JUMP_SPARE_SECOND,
#else
    /* musl ends the buffer with 128 bytes for the signal mask, and uses the first 16. */
    SPARE_HALF = sizeof(jmp_buf) - 24,
    SPARE_FIRST = sizeof(jmp_buf) - 16,
    SPARE_SECOND = sizeof(jmp_buf) - 8,
#endif
};

/* Called by the assembly wrappers. */
void jumps_before_setjmp(char *buffer)
{
    struct landing landing = landing_here();
    *(uint32_t *)(buffer + SPARE_HALF) = landing.check;
    *(struct call_stack **)(buffer + SPARE_FIRST) = landing.stack;
    *(position_t *)(buffer + SPARE_SECOND) = position_make(landing.takeovers, landing.depth);
}

static void before_longjmp(const char *buffer)
{
    position_t counts = *(const position_t *)(buffer + SPARE_SECOND);
    landing_arrive((struct landing){
        .stack = *(struct call_stack *const *)(buffer + SPARE_FIRST),
        .depth = position_depth(counts),
        .takeovers = position_offset(counts),
        .check = *(const uint32_t *)(buffer + SPARE_HALF),
    });
}

#define LONGJMP_WRAPPER(name) \
    WRAPPER(void, name, jmp_buf buffer, int value) \
    { \
        before_longjmp((const char *)buffer); \
        REAL(name)(buffer, value); \
    }

LONGJMP_WRAPPER(longjmp)
LONGJMP_WRAPPER(_longjmp)
LONGJMP_WRAPPER(siglongjmp)
#ifdef __GLIBC__
LONGJMP_WRAPPER(__longjmp_chk)
#endif
