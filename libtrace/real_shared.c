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

static bool interposed;

void real_find_all(void)
{
    interposed = dlsym(RTLD_DEFAULT, "sigaction") != real_sigaction();
    real_clock_gettime();
#define WRAPPED(name, ...) real_##name();
#include "libtrace/wrapped.def"
}

bool real_is_interposed(void)
{
    return interposed;
}

static bool find_unwinder(struct unwinder *unwinder, void *handle)
{
    void *set_ip = dlsym(handle, "_Unwind_SetIP");
    unwinder->get_cfa = (__typeof__(unwinder->get_cfa))dlsym(handle, "_Unwind_GetCFA");
    unwinder->get_register = (__typeof__(unwinder->get_register))dlsym(handle, "_Unwind_GetGR");
    __atomic_store_n(&unwinder->set_ip, (__typeof__(unwinder->set_ip))set_ip, __ATOMIC_RELEASE);
    return set_ip != NULL;
}

const struct unwinder *real_unwinder(void)
{
    static const char *const libraries[] = {"libgcc_s.so.1", "libunwind.so.1", "libunwind.so.8"};
    static struct unwinder unwinder;
    if (__atomic_load_n(&unwinder.set_ip, __ATOMIC_ACQUIRE) || find_unwinder(&unwinder, RTLD_NEXT))
        return &unwinder;
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
        /* The handle stays open, so that the library outlives the plugin that needed it. */
        void *handle = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        if (handle && find_unwinder(&unwinder, handle))
            return &unwinder;
    }
    abort(); /* Someone is unwinding, and cannot go on without it. */
}
