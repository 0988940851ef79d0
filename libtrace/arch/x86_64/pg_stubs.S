/* Linked into each module that is built with -pg. Being hidden, these keep it from binding to
 * glibc's __fentry__, and from lazy binding, which would change r10. */
#include "libtrace/arch/x86_64/function.inc"

.macro STUB name, target
	.text
	.weak \name
	.hidden \name
	.type \name, @function
\name:
	.cfi_startproc
	jmp *\target@GOTPCREL(%rip)
END \name
.endm

STUB __fentry__, libtrace_pg_enter
STUB __return__, libtrace_pg_return
