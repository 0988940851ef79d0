/* What the runtime needs of x86-64 and its glibc layouts. All of it is safe in a signal handler. */
#ifndef LIBTRACE_ARCH_X86_64_MACHINE_H
#define LIBTRACE_ARCH_X86_64_MACHINE_H

#include <elf.h>
#include <stdint.h>
#include <ucontext.h>

#define ARCH_CLOCK_SOURCE "tsc"
#define ARCH_GLIBC_VERSION "GLIBC_2.2.5" /* the first on this architecture */

enum {
    ARCH_ELF_MACHINE = EM_X86_64,
    ARCH_PAGE_BYTES = 4096,

    /* Places in a jmp_buf that glibc leaves alone, also in the shorter one of
     * pthread_cleanup_push: 4 bytes of padding and two unused words. */
    ARCH_JUMP_SPARE_HALF = 68,
    ARCH_JUMP_SPARE_FIRST = 80,
    ARCH_JUMP_SPARE_SECOND = 96,
};

/* A quarter of the counter's rate lets nearly every delta fit one byte. */
static inline uint64_t arch_ticks(void)
{
    return __builtin_ia32_rdtsc() >> 2;
}

static inline long arch_system_call(long number, long first, long second, long third, long fourth,
                                    long fifth, long sixth)
{
    register long r10 __asm__("r10") = fourth;
    register long r8 __asm__("r8") = fifth;
    register long r9 __asm__("r9") = sixth;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(first), "S"(second), "d"(third), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline void arch_copy(void *to, const void *from, uint64_t bytes)
{
    __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(bytes) : : "memory");
}

/* ---- Vector registers. The -pg hooks must keep every register, so the runtime
 * is compiled to use none of these, and saves them around code that might. ---- */

enum arch_vectors {
    ARCH_VECTORS_FREE,
    ARCH_VECTORS_FXSAVE,
    ARCH_VECTORS_XSAVE
};

enum {
    ARCH_VECTOR_PARTS = 0xe7, /* x87, SSE, AVX and AVX-512 */
    ARCH_VECTOR_BYTES = 2688,
    ARCH_VECTOR_ALIGNMENT_BITS = 512,
};

static inline void arch_save_vectors(enum arch_vectors how, void *area)
{
    if (how == ARCH_VECTORS_FXSAVE) {
        __asm__ volatile("fxsave64 (%0)" : : "r"(area) : "memory");
        return;
    }
    volatile uint64_t *header = (uint64_t *)area + 64;
    for (int i = 0; i < 8; i++)
        header[i] = 0;
    __asm__ volatile("xsave64 (%0)" : : "r"(area), "a"(ARCH_VECTOR_PARTS), "d"(0) : "memory");
}

static inline void arch_restore_vectors(enum arch_vectors how, const void *area)
{
    if (how == ARCH_VECTORS_FXSAVE)
        __asm__ volatile("fxrstor64 (%0)" : : "r"(area) : "memory");
    else
        __asm__ volatile("xrstor64 (%0)" : : "r"(area), "a"(ARCH_VECTOR_PARTS), "d"(0) : "memory");
}

/* ---- Contexts. ---- */

/* 64 bytes that glibc neither saves to nor restores from. */
static inline void *arch_context_spare(const ucontext_t *context)
{
    return (void *)context->uc_mcontext.__reserved1;
}

/* Leaves what arch_fiber_start needs in registers that makecontext does not set. */
static inline void arch_context_prepare(ucontext_t *context, uintptr_t function, uintptr_t key)
{
    context->uc_mcontext.gregs[REG_R12] = (greg_t)function;
    context->uc_mcontext.gregs[REG_R13] = (greg_t)key;
    context->uc_mcontext.gregs[REG_R14] = (greg_t)context->uc_link;
}

/* The restorer of the runtime's own signal handlers. */
void arch_signal_return(void);

/* An empty function with the -pg hooks. */
void arch_empty_pg_call(void);

#endif
