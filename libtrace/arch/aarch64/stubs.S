/* Linked into every program and library that names -ltrace; ../x86_64/stubs.S gives the reasons. */
#include "libtrace/arch/aarch64/function.inc"

.macro STUB name
	.weak \name
	.hidden \name
	BEGIN \name
.endm

.macro GO_ON name, target
	ADDRESS x16, \target
	br x16
END \name
.endm

STUB __cyg_profile_func_enter
GO_ON __cyg_profile_func_enter, libtrace_enter

STUB __cyg_profile_func_exit
GO_ON __cyg_profile_func_exit, libtrace_exit

	.weak __real__Unwind_SetIP, _Unwind_GetCFA, _Unwind_GetGR
STUB __wrap__Unwind_SetIP
	SAVE_ARGUMENTS
	ADDRESS x1, _Unwind_GetCFA
	ADDRESS x2, _Unwind_GetGR
	ADDRESS x16, libtrace_before_landing
	blr x16
	RESTORE_ARGUMENTS
GO_ON __wrap__Unwind_SetIP, __real__Unwind_SetIP

	.weak __real__cmocka_run_group_tests
STUB __wrap__cmocka_run_group_tests
	ADDRESS x5, __real__cmocka_run_group_tests
GO_ON __wrap__cmocka_run_group_tests, libtrace_run_cmocka_group

BEGIN libtrace_announce
	adr x0, libtrace_announce
GO_ON libtrace_announce, libtrace_module_loaded

	.section .init_array.00000, "aw", %init_array
	.p2align 3
	.quad libtrace_announce
