/* Exports each wrapper from the shared library: under the runtime's own version, so that what is
 * linked with it binds to it in any load order, and under glibc's, so that it can be preloaded. */
#include "function.inc"

.macro EXPORT name, versions:vararg
FUNCTION export_\name, default
	JUMP __wrap_\name
END export_\name
	.symver export_\name, \name@@TRANALYZE_1
	.irp version, \versions
	.ifnb \version
	VERSION export_\name, \name, \version
	.endif
	.endr
.endm

#define WRAPPED(name, ...) EXPORT name, __VA_ARGS__
#define REPLACED WRAPPED
#include "libtrace/wrapped.def"
