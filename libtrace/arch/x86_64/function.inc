/* Macros that open and close an assembly function, and keep its unwind information right. */
.macro FUNCTION name, visibility=hidden
	.text
	.globl \name
	.ifc \visibility, hidden
	.hidden \name
	.endif
	.type \name, @function
	.p2align 4
\name:
	.cfi_startproc
.endm

.macro END name
	.cfi_endproc
	.size \name, . - \name
.endm

.macro JUMP name
	jmp \name@PLT
.endm

.macro VERSION symbol, name, version
	.symver \symbol, \name@\version
.endm

.macro PUSH registers:vararg
	.irp register, \registers
	pushq %\register
	.cfi_adjust_cfa_offset 8
	.endr
.endm

.macro POP registers:vararg
	.irp register, \registers
	popq %\register
	.cfi_adjust_cfa_offset -8
	.endr
.endm

	.section .note.GNU-stack, "", @progbits
