/* Finds the functions behind the wrappers in a static link: the linker does. */
#include "libtrace/real.h"

#define WRAPPED(name, ...) \
    void __real_##name(void); \
    void *real_##name(void) \
    { \
        return (void *)__real_##name; \
    }
#define REPLACED(name, ...)
#include "libtrace/wrapped.def"

void *real_clock_gettime(void)
{
    return (void *)clock_gettime;
}

void real_find_all(void)
{
}

bool real_is_interposed(void)
{
    return true;
}

__typeof__(_Unwind_SetIP) __real__Unwind_SetIP;

/* musl-gcc's unwinder was built for glibc, so it must not be drawn into a program in C. */
#ifndef __GLIBC__
#pragma weak __real__Unwind_SetIP
#pragma weak _Unwind_GetCFA
#pragma weak _Unwind_GetGR
#endif

const struct unwinder *real_unwinder(void)
{
    static const struct unwinder linked = {__real__Unwind_SetIP, _Unwind_GetCFA, _Unwind_GetGR};
    return &linked;
}
