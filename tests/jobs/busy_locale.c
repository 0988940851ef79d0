/* Preloaded, it leaves errno as a contended lock does, at the moment when GLib sets up the locale
 * that it reads numbers in. */
#include <dlfcn.h>
#include <errno.h>
#include <locale.h>
#include <stdio.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
locale_t newlocale(int categories, const char *name, locale_t base)
{
    __typeof__(newlocale) *next = dlsym(RTLD_NEXT, "newlocale");
    locale_t made = next(categories, name, base);
    fputs("contended\n", stderr);
    errno = EAGAIN;
    return made;
}
