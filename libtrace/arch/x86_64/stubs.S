/* Linked into every program and library that names -ltrace, in place of PLT entries for the hooks.
 * Being hidden definitions, these win over glibc's empty hooks in any link order and with -flto,
 * keep --as-needed from dropping the runtime, and avoid lazy binding, which would change r10. */
#include "libtrace/arch/x86_64/function.inc"

.macro STUB name, target
	.text
	.weak \name
	.hidden \name
	.type \name, @function
	.p2align 3
\name:
	.cfi_startproc
	jmp *\target@GOTPCREL(%rip)
END \name
.endm

STUB __cyg_profile_func_enter, libtrace_enter
STUB __cyg_profile_func_exit, libtrace_exit
STUB __fentry__, libtrace_pg_enter
STUB __return__, libtrace_pg_return

/* For a module with its own copy of the unwinder (-static-libgcc), by --wrap. */
	.weak __wrap__Unwind_SetIP, __real__Unwind_SetIP, _Unwind_GetCFA, _Unwind_GetGR
	.hidden __wrap__Unwind_SetIP
	.type __wrap__Unwind_SetIP, @function
__wrap__Unwind_SetIP:
	.cfi_startproc
	PUSH rax, rsi, rdi
	movq _Unwind_GetCFA@GOTPCREL(%rip), %rsi
	movq _Unwind_GetGR@GOTPCREL(%rip), %rdx
	call *libtrace_before_landing@GOTPCREL(%rip)
	POP rdi, rsi, rax
	jmp *__real__Unwind_SetIP@GOTPCREL(%rip)
END __wrap__Unwind_SetIP

/* Only the linker knows where cmocka is, so its function goes along as a sixth argument. */
	.weak __real__cmocka_run_group_tests
	.weak __wrap__cmocka_run_group_tests
	.hidden __wrap__cmocka_run_group_tests
	.type __wrap__cmocka_run_group_tests, @function
__wrap__cmocka_run_group_tests:
	.cfi_startproc
	movq __real__cmocka_run_group_tests@GOTPCREL(%rip), %r9
	jmp *libtrace_run_cmocka_group@GOTPCREL(%rip)
END __wrap__cmocka_run_group_tests

/* The module's first constructor. */
	.type libtrace_announce, @function
libtrace_announce:
	.cfi_startproc
	leaq libtrace_announce(%rip), %rdi
	jmp *libtrace_module_loaded@GOTPCREL(%rip)
END libtrace_announce

	.section .init_array.00000, "aw", @init_array
	.p2align 3
	.quad libtrace_announce
