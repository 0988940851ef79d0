/* What the runtime needs of aarch64 and its glibc layouts. All of it is safe in a signal handler.
 */
#ifndef LIBTRACE_ARCH_AARCH64_MACHINE_H
#define LIBTRACE_ARCH_AARCH64_MACHINE_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#define ARCH_GLIBC_VERSION "GLIBC_2.17" /* the first on this architecture */

enum {
    ARCH_ELF_MACHINE = EM_AARCH64,
    ARCH_PAGE_BYTES = 65536, /* the largest that a kernel may have been built for */

    /* Places in a jmp_buf that setjmp leaves alone, also in the shorter one of
     * pthread_cleanup_push: 4 bytes of padding, the word after x30, and one of the signal mask. */
    ARCH_JUMP_SPARE_HALF = 180,
    ARCH_JUMP_SPARE_FIRST = 96,
    ARCH_JUMP_SPARE_SECOND = 192,
};

/* The architecture has one counter for all cores, so the kernel's opinion is not needed. */
static inline uint64_t arch_ticks(void)
{
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
}

static inline long arch_system_call(long number, long first, long second, long third, long fourth,
                                    long fifth, long sixth)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = first;
    register long x1 __asm__("x1") = second;
    register long x2 __asm__("x2") = third;
    register long x3 __asm__("x3") = fourth;
    register long x4 __asm__("x4") = fifth;
    register long x5 __asm__("x5") = sixth;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

/* Volatile, or the compiler may make a call to memcpy of it. */
static inline void arch_copy(void *to, const void *from, uint64_t bytes)
{
    typedef uint64_t __attribute__((may_alias, aligned(1))) any_word;
    uint64_t at = 0;
    for (; at + sizeof(any_word) <= bytes; at += sizeof(any_word))
        *(volatile any_word *)((char *)to + at) = *(const any_word *)((const char *)from + at);
    for (; at < bytes; at++)
        ((volatile char *)to)[at] = ((const char *)from)[at];
}

/* ---- gcc has no return hook for -pg here, so no hook has vector registers to keep. ---- */

enum arch_vectors {
    ARCH_VECTORS_FREE
};

enum {
    ARCH_VECTOR_BYTES = 16,
    ARCH_VECTOR_ALIGNMENT_BITS = 128,
};

#define arch_save_vectors(how, area) ((void)(area))
#define arch_restore_vectors(how, area) ((void)(area))
#define arch_empty_pg_call NULL

/* ---- Contexts. ---- */

/* 64 bytes that glibc neither saves to nor restores from: its records fill the other end. */
static inline void *arch_context_spare(const ucontext_t *context)
{
    return (char *)(&context->uc_mcontext + 1) - 64;
}

/* Leaves what arch_fiber_start needs in registers that makecontext does not set. */
static inline void arch_context_prepare(ucontext_t *context, uintptr_t function, uintptr_t key)
{
    context->uc_mcontext.regs[20] = function;
    context->uc_mcontext.regs[21] = key;
    context->uc_mcontext.regs[22] = (uintptr_t)context->uc_link;
}

/* The restorer of the runtime's own signal handlers. */
void arch_signal_return(void);

#endif
