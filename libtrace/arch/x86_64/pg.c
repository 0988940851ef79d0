/* The hooks of gcc's -pg -mfentry -minstrument-return=call, once pg_hooks.S has saved the
 * registers. */
#include "libtrace/arch/code.h"
#include "libtrace/slow.h"

#include <cpuid.h>

/* `stack` points at the hook's return address. */
INTERNAL void pg_enter(const uintptr_t *stack);
INTERNAL void pg_return(const uintptr_t *stack, const uintptr_t *registers);

static __attribute__((noinline)) void start_keeping_vectors(void)
{
    unsigned eax;
    unsigned ebx;
    unsigned ecx;
    unsigned edx;
    __cpuid(1, eax, ebx, ecx, edx);
    kernel_vectors = ecx & bit_OSXSAVE ? ARCH_VECTORS_XSAVE : ARCH_VECTORS_FXSAVE;
}

ALWAYS_INLINE bool bytes_are(const uint8_t *at, uint32_t value, size_t bytes)
{
    uint32_t found = 0;
    __builtin_memcpy(&found, at, bytes);
    return found == value;
}

void pg_enter(const uintptr_t *stack)
{
    enum {
        ENDBR64 = 0xfa1e0ff3,
        PUSH_R10 = 0x5241,
        POP_R10 = 0x5a41
    };
    uintptr_t hook_return = *stack++;
    /* The call is e8, or ff 15 through the GOT, which the linker may have turned into 67 e8. */
    const uint8_t *start = (const uint8_t *)hook_return - 5;
    start -= start[0] != 0xe8 || start[-1] == 0x67;
    /* A nested function saves its static chain around the call. */
    if (UNLIKELY(bytes_are((const uint8_t *)hook_return, POP_R10, 2)) &&
        bytes_are(start - 2, PUSH_R10, 2)) {
        start -= 2;
        stack++;
    }
    if (bytes_are(start - 4, ENDBR64, 4))
        start -= 4;
    struct site site = {(uintptr_t)start, *stack, hook_return};
    if (LIKELY(fast_enter(site, (uintptr_t)stack)))
        return;
    if (kernel_vectors == ARCH_VECTORS_FREE)
        start_keeping_vectors();
    slow_enter(site.function, site.call_return, hook_return, (uintptr_t)stack);
}

void pg_return(const uintptr_t *stack, const uintptr_t *registers)
{
    enum {
        RET = 0xc3
    };
    uintptr_t next = *stack++;
    struct tail_call tail;
    bool jumps = UNLIKELY(*(const uint8_t *)next != RET) && code_is_jump(next, registers, &tail);
    if (UNLIKELY(jumps || !fast_leave(BY_STACK_POINTER, (uintptr_t)stack, (uintptr_t)stack)))
        slow_leave(BY_STACK_POINTER, (uintptr_t)stack, next, jumps ? &tail : NULL);
}
