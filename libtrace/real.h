/* The functions behind the wrappers. A wrapper is named __wrap_NAME: a static link gets to it by
 * --wrap, and the shared library exports a jump to it under NAME. */
#ifndef LIBTRACE_REAL_H
#define LIBTRACE_REAL_H

#include "libtrace/process.h"

#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>
#include <unwind.h>

#define WRAPPER(type, name, ...) \
    EXPORTED type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

/* Safe in a signal handler once real_find_all has run. */
#define REAL(name) ((__typeof__(&(name)))real_##name())

#define WRAPPED(name, ...) void *real_##name(void);
#define REPLACED(name, ...)
#include "libtrace/wrapped.def"
#undef WRAPPED
#undef REPLACED

/* What the shared library exports under the name. */
#define WRAPPED(name, ...) INTERNAL void export_##name(void);
#define REPLACED WRAPPED
#include "libtrace/wrapped.def"
#undef WRAPPED
#undef REPLACED

/* Not wrapped, but the program may define its own, with hooks in it. */
void *real_clock_gettime(void);

void real_find_all(void);

/* Whether the program's calls reach the wrappers; not so when the runtime came after libc. */
bool real_is_interposed(void);

/* From the unwinder in use, which a plugin may have brought in. */
struct unwinder {
    __typeof__(&_Unwind_SetIP) set_ip;
    __typeof__(&_Unwind_GetCFA) get_cfa;
    __typeof__(&_Unwind_GetGR) get_register;
};
const struct unwinder *real_unwinder(void);

#endif
