/* The wrappers that cannot be C functions: they return twice, or on another stack, or the function
 * behind them must see its true caller. */
#include "libtrace/arch/aarch64/function.inc"

#include <sys/syscall.h>

/* Calls `note` with the same arguments, and then jumps on with the stack as it was. */
.macro NOTE_THEN_JUMP name, note, second_argument
FUNCTION __wrap_\name, default
	SAVE_ARGUMENTS
	bl \note
	bl real_\name
	mov x16, x0
	RESTORE_ARGUMENTS
	.ifnb \second_argument
	adr x1, \second_argument
	.endif
	br x16
END __wrap_\name
.endm

#include "libtrace/arch/jumping_on.inc"

/* What a context from makecontext runs: x20 is its function, x21 its key and x22 its uc_link. */
FUNCTION arch_fiber_start
	SAVE_ARGUMENTS
	mov x0, x21
	bl fibers_start
	RESTORE_ARGUMENTS
	mov x23, x30
	.cfi_undefined x30
	blr x20
	mov x0, x22
	bl fibers_finish
	ret x23
END arch_fiber_start

/* The child runs on this stack, so what must outlast it is kept in registers. */
FUNCTION __wrap_vfork, default
	SAVE_ARGUMENTS
	bl vfork_before
	mov x9, x0
	mov x10, x1
	RESTORE_ARGUMENTS
	mov x0, 0x4111 /* CLONE_VM | CLONE_VFORK | SIGCHLD */
	mov x1, 0
	mov x8, SYS_clone
	svc 0
	mov x1, x9
	mov x2, x10
	b vfork_after
END __wrap_vfork

/* Unwinders know a signal's frame by these two instructions, where no unwind information covers
 * the address before them. */
	nop
	.globl arch_signal_return
	.hidden arch_signal_return
	.type arch_signal_return, %function
arch_signal_return:
	mov x8, SYS_rt_sigreturn
	svc 0
	.size arch_signal_return, . - arch_signal_return
