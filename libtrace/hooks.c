/* The two functions that -finstrument-functions calls. */
#include "libtrace/hooks.h"

#include "libtrace/exits.h"
#include "libtrace/slow.h"

#define HOOK EXPORTED __attribute__((aligned(64)))

#ifdef LIBTRACE_SHARED
/* A program built without the runtime asks for glibc's empty hooks by their version. */
#define EXPORT_AS(name, hook) \
    __asm__(".symver " #hook ", " #name "@@TRANALYZE_1\n" \
            ".symver " #hook ", " #name "@" ARCH_GLIBC_VERSION)
#else
#define EXPORT_AS(name, hook) EXPORTED __typeof__(hook)(name) __attribute__((alias(#hook)))
#endif

HOOK void libtrace_enter(void *function, void *call_return)
{
    struct site site = {(uintptr_t)function, (uintptr_t)call_return,
                        (uintptr_t)__builtin_return_address(0)};
    uintptr_t stack_pointer = (uintptr_t)__builtin_dwarf_cfa();
    if (UNLIKELY(!fast_enter(site, stack_pointer)))
        slow_enter(site.function, site.call_return, site.hook_return, stack_pointer);
}

HOOK void libtrace_exit(void *function, void *call_return)
{
    uintptr_t hook_return = (uintptr_t)__builtin_return_address(0);
    uintptr_t stack_pointer = (uintptr_t)__builtin_dwarf_cfa();
    if (UNLIKELY(!exits_is_plain(hook_return)) ||
        UNLIKELY(!fast_leave(BY_FUNCTION, (uintptr_t)function, stack_pointer)))
        exits_leave((uintptr_t)function, (uintptr_t)call_return, hook_return, stack_pointer);
}

EXPORT_AS(__cyg_profile_func_enter, libtrace_enter);
EXPORT_AS(__cyg_profile_func_exit, libtrace_exit);
