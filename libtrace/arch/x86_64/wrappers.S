/* The wrappers that cannot be C functions: they return twice, or on another stack, or the function
 * behind them must see its true caller. */
#include "libtrace/arch/x86_64/function.inc"

#include <sys/syscall.h>

/* Calls `note` with the same arguments, and then jumps on with the stack as it was. */
.macro NOTE_THEN_JUMP name, note, second_argument
FUNCTION __wrap_\name, default
	PUSH rax, r9, r8, rcx, rdx, rsi, rdi
	call \note
	call real_\name
	movq %rax, %r11
	POP rdi, rsi, rdx, rcx, r8, r9, rax
	.ifnb \second_argument
	leaq \second_argument(%rip), %rsi
	.endif
	jmp *%r11
END __wrap_\name
.endm

#include "libtrace/arch/jumping_on.inc"

/* What a context from makecontext runs: r12 is its function, r13 its key and r14 its uc_link.
 * The function's return address takes the place of glibc's, so stack arguments stay right. */
FUNCTION arch_fiber_start
	.cfi_undefined rip
	popq %r15
	PUSH r9, r8, rcx, rdx, rsi, rdi
	movq %r13, %rdi
	call fibers_start
	POP rdi, rsi, rdx, rcx, r8, r9
	call *%r12
	movq %r14, %rdi
	call fibers_finish
	jmp *%r15
END arch_fiber_start

/* The child runs on this stack, so what must outlast it is kept in registers. */
FUNCTION __wrap_vfork, default
	PUSH rax
	call vfork_before
	POP rcx
	movq %rax, %rsi
	POP r8
	.cfi_register rip, r8
	movl $SYS_vfork, %eax
	syscall
	PUSH r8
	.cfi_offset rip, -8
	movq %rax, %rdi
	jmp vfork_after
END __wrap_vfork

FUNCTION arch_signal_return
	movq $SYS_rt_sigreturn, %rax
	syscall
END arch_signal_return
