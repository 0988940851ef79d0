/* Macros that open and close an assembly function, and keep its unwind information right.
 * A jump through x16 may land wherever a call may, also where branch targets are enforced. */
.macro BEGIN name
	.text
	.type \name, %function
	.p2align 4
\name:
	.cfi_startproc
	hint 34 /* bti c */
.endm

.macro FUNCTION name, visibility=hidden
	.globl \name
	.ifc \visibility, hidden
	.hidden \name
	.endif
	BEGIN \name
.endm

.macro END name
	.cfi_endproc
	.size \name, . - \name
.endm

.macro JUMP name
	b \name
.endm

.macro ADDRESS register, name
	adrp \register, :got:\name
	ldr \register, [\register, :got_lo12:\name]
.endm

/* Keeps the return address and the arguments across calls. */
.macro SAVE_ARGUMENTS
	hint 25 /* paciasp */
	.cfi_negate_ra_state
	stp x29, x30, [sp, -80]!
	.cfi_adjust_cfa_offset 80
	.cfi_rel_offset x29, 0
	.cfi_rel_offset x30, 8
	mov x29, sp
	stp x0, x1, [sp, 16]
	stp x2, x3, [sp, 32]
	stp x4, x5, [sp, 48]
	stp x6, x7, [sp, 64]
.endm

.macro RESTORE_ARGUMENTS
	ldp x0, x1, [sp, 16]
	ldp x2, x3, [sp, 32]
	ldp x4, x5, [sp, 48]
	ldp x6, x7, [sp, 64]
	ldp x29, x30, [sp], 80
	.cfi_adjust_cfa_offset -80
	.cfi_restore x29
	.cfi_restore x30
	hint 29 /* autiasp */
	.cfi_negate_ra_state
.endm

/* What is older than this port of glibc has the port's first version. */
.macro VERSION symbol, name, version
	.set .Lis_older, 0
	.irp older, GLIBC_2.2.5, GLIBC_2.3.3, GLIBC_2.11, GLIBC_2.12
	.ifc \version, \older
	.set .Lis_older, 1
	.endif
	.endr
	.if .Lis_older
	.symver \symbol, \name@GLIBC_2.17
	.else
	.symver \symbol, \name@\version
	.endif
.endm

/* One object without this note would take branch protection from the whole program. */
	.section .note.gnu.property, "a"
	.p2align 3
	.word 4, 16, 5 /* the sizes of the name and the content, and NT_GNU_PROPERTY_TYPE_0 */
	.asciz "GNU"
	.word 0xc0000000, 4, 3, 0 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI and PAC */

	.section .note.GNU-stack, "", %progbits
