/* The entry points of the -pg hooks, which must leave every register as it was. */
#include "libtrace/arch/x86_64/function.inc"

/* The registers that C may change are saved by their numbers, so that a jump can be decoded.
 * A tail call's jump uses no other: those have been restored for the caller. */
.macro HOOK name, target
FUNCTION \name, default
	PUSH rbp
	.cfi_offset rbp, -16
	movq %rsp, %rbp
	.cfi_def_cfa_register rbp
	subq $96, %rsp
	andq $-16, %rsp
	movq %rax, 0(%rsp)
	movq %rcx, 8(%rsp)
	movq %rdx, 16(%rsp)
	leaq 16(%rbp), %rax
	movq %rax, 32(%rsp)
	movq %rsi, 48(%rsp)
	movq %rdi, 56(%rsp)
	movq %r8, 64(%rsp)
	movq %r9, 72(%rsp)
	movq %r10, 80(%rsp)
	movq %r11, 88(%rsp)
	leaq 8(%rbp), %rdi
	movq %rsp, %rsi
	call \target
	movq 0(%rsp), %rax
	movq 8(%rsp), %rcx
	movq 16(%rsp), %rdx
	movq 48(%rsp), %rsi
	movq 56(%rsp), %rdi
	movq 64(%rsp), %r8
	movq 72(%rsp), %r9
	movq 80(%rsp), %r10
	movq 88(%rsp), %r11
	leave
	.cfi_def_cfa rsp, 8
	.cfi_restore rbp
	ret
END \name
.endm

HOOK libtrace_pg_enter, pg_enter
HOOK libtrace_pg_return, pg_return

FUNCTION arch_empty_pg_call
	call .Lenter
	call .Lreturn
	ret
.Lenter:
	jmp *libtrace_pg_enter@GOTPCREL(%rip)
.Lreturn:
	jmp *libtrace_pg_return@GOTPCREL(%rip)
END arch_empty_pg_call
