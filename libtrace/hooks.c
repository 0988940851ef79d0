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

/* A hook that holds its recorder goes on in the copy of the fast path for its mode. All but the
 * quiet one are reached by a jump, so that a paused or skipped call saves no register. */
#define CALL_PARAMETERS \
    uintptr_t function, uintptr_t call_return, uintptr_t hook_return, uintptr_t stack_pointer
#define CALL function, call_return, hook_return, stack_pointer

#define DEFINE_MODE(inlining, name, its_mode) \
    static __attribute__((inlining, aligned(64))) void enter_##name( \
        CALL_PARAMETERS, struct recorder *recorder, __attribute__((unused)) uint64_t mode) \
    { \
        if (UNLIKELY(!fast_enter_in(its_mode, (struct fast){recorder, stack_pointer}, \
                                    (struct site){function, call_return, hook_return}))) \
            slow_enter(CALL); \
    } \
    static __attribute__((inlining, aligned(64))) void leave_##name( \
        CALL_PARAMETERS, struct recorder *recorder, __attribute__((unused)) uint64_t mode) \
    { \
        if (UNLIKELY(!fast_leave_in(its_mode, (struct fast){recorder, stack_pointer}, BY_FUNCTION, \
                                    function))) \
            exits_leave(CALL); \
    }

DEFINE_MODE(noinline, plain, 0)
DEFINE_MODE(flatten, quiet, MODE_QUIET)
DEFINE_MODE(noinline, sampled, MODE_SAMPLED)
DEFINE_MODE(noinline, min_time, MODE_MIN_TIME)
DEFINE_MODE(noinline, levels, MODE_LEVELS)
DEFINE_MODE(noinline, off_cpu, MODE_OFF_CPU)
DEFINE_MODE(noinline, mixed, mode)

/* The modes that wait for no cycle counter are asked for first, since they pay for each branch. */
#define DEFINE_DISPATCH(event, is_enter, slowly) \
    ALWAYS_INLINE void dispatch_##event(CALL_PARAMETERS) \
    { \
        struct fast fast = {NULL, stack_pointer}; \
        uint64_t mode; \
        enum fast_start start = fast_start(&fast, &mode, true, function, is_enter); \
        if (UNLIKELY(start == FAST_SKIPPED)) \
            return; \
        if (UNLIKELY(start == FAST_SLOW)) \
            slowly(CALL); \
        else if (LIKELY(mode == MODE_SAMPLED)) \
            event##_sampled(CALL, fast.recorder, mode); \
        else if (LIKELY(mode == MODE_QUIET)) \
            event##_quiet(CALL, fast.recorder, mode); \
        else if (LIKELY(mode == 0)) \
            event##_plain(CALL, fast.recorder, mode); \
        else if (LIKELY(mode == MODE_MIN_TIME)) \
            event##_min_time(CALL, fast.recorder, mode); \
        else if (LIKELY(mode == MODE_OFF_CPU)) \
            event##_off_cpu(CALL, fast.recorder, mode); \
        else if (mode == MODE_LEVELS) \
            event##_levels(CALL, fast.recorder, mode); \
        else \
            event##_mixed(CALL, fast.recorder, mode); \
    }

DEFINE_DISPATCH(enter, true, slow_enter)
DEFINE_DISPATCH(leave, false, exits_leave)

HOOK void libtrace_enter(void *function, void *call_return)
{
    dispatch_enter((uintptr_t)function, (uintptr_t)call_return,
                   (uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa());
}

HOOK void libtrace_exit(void *function, void *call_return)
{
    uintptr_t hook_return = (uintptr_t)__builtin_return_address(0);
    uintptr_t stack_pointer = (uintptr_t)__builtin_dwarf_cfa();
    if (LIKELY(exits_is_plain(hook_return)))
        dispatch_leave((uintptr_t)function, (uintptr_t)call_return, hook_return, stack_pointer);
    else
        exits_leave((uintptr_t)function, (uintptr_t)call_return, hook_return, stack_pointer);
}

EXPORT_AS(__cyg_profile_func_enter, libtrace_enter);
EXPORT_AS(__cyg_profile_func_exit, libtrace_exit);
