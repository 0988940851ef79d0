/* The library that --libcalls preloads: wrappers that call the hooks around functions of libc,
 * just as an instrumented function does. The hooks keep errno and are no cancellation points. */
#include "libtrace/include/tranalyze/trace.h"
#include "libtrace/name_lists.h"
#include "libtrace/process.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <threads.h>
#include <unistd.h>

void __cyg_profile_func_enter(void *function, void *call_return);
void __cyg_profile_func_exit(void *function, void *call_return);

/* None until the constructor has run, which is after the runtime's. */
static uint32_t shown_groups;

/* LeakSanitizer excuses what the dynamic linker allocates, and knows it by the return address. So
 * calls from there go on by a jump, as those of a group that is not shown do. */
static uintptr_t linker_start, linker_bytes;

#define PROCEDURE(group, name, ...) FUNCTION(group, void, name, __VA_ARGS__)
#define LOCKING(...) FUNCTION(LOCKS, int, __VA_ARGS__)
#define OPENING(...) FUNCTION(IO, int, __VA_ARGS__)

/* C knows each wrapper by another name, so that libc's headers can neither rename nor inline it. */
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FUNCTION(group, type, name, parameters, arguments) \
    EXPORTED type wrapper_##name parameters __asm__(#name); \
    static void *next_##name;
// NOLINTEND(bugprone-macro-parentheses)
#include "libtrace/libcalls/libcalls.def"
#undef FUNCTION

static void find_all(void)
{
    int saved_errno = errno;
#define FUNCTION(group, type, name, ...) \
    __atomic_store_n(&next_##name, dlsym(RTLD_NEXT, #name), __ATOMIC_RELAXED);
#include "libtrace/libcalls/libcalls.def"
#undef FUNCTION
#if defined __GLIBC__ && defined __x86_64__
    /* Before glibc 2.36, dlsym finds the oldest version. See libcalls.map. */
    if (next_pthread_cond_wait == dlvsym(RTLD_NEXT, "pthread_cond_wait", "GLIBC_2.2.5")) {
        next_pthread_cond_wait = dlvsym(RTLD_NEXT, "pthread_cond_wait", "GLIBC_2.3.2");
        next_pthread_cond_timedwait = dlvsym(RTLD_NEXT, "pthread_cond_timedwait", "GLIBC_2.3.2");
    }
#endif
    dlerror();
    errno = saved_errno;
}

/* Other libraries' constructors may come before ours. */
static void *find(void **next)
{
    if (!__atomic_load_n(next, __ATOMIC_RELAXED))
        find_all();
    return __atomic_load_n(next, __ATOMIC_RELAXED);
}

__attribute__((constructor)) static void construct(void)
{
    static struct line problem; /* The runtime has told it. */
    uint32_t groups = 0;
    find(&next_malloc);
#ifdef __GLIBC__
    struct dl_find_object linker;
    if (_dl_find_object((void *)getauxval(AT_BASE), &linker) == 0) {
        linker_start = (uintptr_t)linker.dlfo_map_start;
        linker_bytes = (uintptr_t)linker.dlfo_map_end - linker_start;
    }
#endif
    if (name_lists_read(SETTINGS_LIBCALLS, getenv(SETTINGS_LIBCALLS), name_lists_libcalls, &groups,
                        &problem))
        shown_groups = groups;
}

/* glibc keeps the holder's tid in the mutex, for debuggers. In a robust one whose holder has
 * died, it keeps a code that is larger than any tid. */
static void note_holder(const pthread_mutex_t *mutex)
{
#ifdef __GLIBC__
    int holder = __atomic_load_n(&mutex->__data.__owner, __ATOMIC_RELAXED);
    if (holder > 0 && holder < KERNEL_TID_LIMIT && holder != KERNEL(gettid))
        trace_value(TRACE_LOCK_HOLDER, holder);
#else
    (void)mutex;
#endif
}

#undef PROCEDURE
#undef LOCKING
#undef OPENING

#define NEXT(name) ((__typeof__(&wrapper_##name))find(&next_##name))
#define IS_FROM_LINKER() ((uintptr_t)__builtin_return_address(0) - linker_start < linker_bytes)
#define IS_SHOWN(group) \
    (shown_groups & LIBCALLS_##group && !(LIBCALLS_##group == LIBCALLS_ALLOC && IS_FROM_LINKER()))
#define HOOK(hook, name) hook((void *)wrapper_##name, __builtin_return_address(0))

// NOLINTBEGIN(bugprone-macro-parentheses)
#define BODY(group, type, name, arguments, first) \
    if (!IS_SHOWN(group)) \
        return NEXT(name) arguments; \
    HOOK(__cyg_profile_func_enter, name); \
    first; \
    type result = NEXT(name) arguments; \
    HOOK(__cyg_profile_func_exit, name); \
    return result

#define FUNCTION(group, type, name, parameters, arguments) \
    type wrapper_##name parameters \
    { \
        BODY(group, type, name, arguments, ); \
    }

#define LOCKING(name, parameters, arguments) \
    int wrapper_##name parameters \
    { \
        BODY(LOCKS, int, name, arguments, note_holder(a)); \
    }

#define OPENING(name, parameters, arguments) \
    int wrapper_##name parameters \
    { \
        va_list rest; \
        va_start(rest, flags); \
        mode_t mode = \
            flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0; \
        va_end(rest); \
        BODY(IO, int, name, arguments, ); \
    }

#define PROCEDURE(group, name, parameters, arguments) \
    void wrapper_##name parameters \
    { \
        bool is_shown = IS_SHOWN(group); \
        if (is_shown) \
            HOOK(__cyg_profile_func_enter, name); \
        NEXT(name) arguments; \
        if (is_shown) \
            HOOK(__cyg_profile_func_exit, name); \
    }
// NOLINTEND(bugprone-macro-parentheses)

#include "libtrace/libcalls/libcalls.def"
