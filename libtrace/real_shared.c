/* Finds the functions behind the wrappers in the shared library. */
#include "libtrace/real.h"

static bool after_libc;

/* When only a library was linked with the runtime, libc may come before it. */
static void *find(void **found, const char *name)
{
    void *function = __atomic_load_n(found, __ATOMIC_RELAXED);
    if (function)
        return function;
    if (!after_libc)
        function = dlsym(RTLD_NEXT, name);
    if (!function) {
        after_libc = true;
        function = dlsym(RTLD_DEFAULT, name);
    }
    __atomic_store_n(found, function, __ATOMIC_RELAXED);
    return function;
}

#define WRAPPED(name, ...) \
    void(*real_##name(void)) \
    { \
        static void *found; \
        return find(&found, #name); \
    }
#define REPLACED(name, ...)
#include "libtrace/wrapped.def"
WRAPPED(clock_gettime, )
#undef WRAPPED

static struct unwinder unwinder;

static bool find_unwinder(void *handle)
{
    void *set_ip = dlsym(handle, "_Unwind_SetIP");
    unwinder.get_cfa = (__typeof__(unwinder.get_cfa))dlsym(handle, "_Unwind_GetCFA");
    unwinder.get_register = (__typeof__(unwinder.get_register))dlsym(handle, "_Unwind_GetGR");
    __atomic_store_n(&unwinder.set_ip, (__typeof__(unwinder.set_ip))set_ip, __ATOMIC_RELEASE);
    return set_ip != NULL;
}

static bool interposed;

#pragma weak _Unwind_GetCFA

void real_find_all(void)
{
    /* After RTLD_DEEPBIND, RTLD_DEFAULT would not search as the program does. A sanitizer may
     * stand before the runtime for some names, but not for all. */
    void *program = dlopen(NULL, RTLD_LAZY);
    real_clock_gettime();
#define WRAPPED(name, ...) \
    real_##name(); \
    interposed = interposed || dlsym(program, #name) == (void *)export_##name;
#include "libtrace/wrapped.def"
    /* At the first exception, the search would take away the message that dlerror has to give.
     * One that fails calls the program's malloc, so it is made only for an unwinder that is
     * loaded, and after the runtime. */
    if (interposed && _Unwind_GetCFA &&
        dlsym(program, "_Unwind_SetIP") == (void *)export__Unwind_SetIP)
        find_unwinder(RTLD_NEXT);
}

bool real_is_interposed(void)
{
    return interposed;
}

const struct unwinder *real_unwinder(void)
{
    static const char *const libraries[] = {"libgcc_s.so.1", "libunwind.so.1", "libunwind.so.8"};
    if (__atomic_load_n(&unwinder.set_ip, __ATOMIC_ACQUIRE) || find_unwinder(RTLD_NEXT))
        return &unwinder;
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
        /* The handle stays open, so that the library outlives the plugin that needed it. */
        void *handle = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        if (handle && find_unwinder(handle))
            return &unwinder;
    }
    abort(); /* Someone is unwinding, and cannot go on without it. */
}
