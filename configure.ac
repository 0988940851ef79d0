AC_INIT([tranalyze], [0.1.0])
AC_CONFIG_SRCDIR([formats/binary/format.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_SUBST([ARFLAGS], [cr])
AM_PROG_AS
AC_PROG_RANLIB
AC_CHECK_TOOL([OBJCOPY], [objcopy])
AC_PROG_LN_S
AC_PROG_SED

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

AS_CASE([$host_cpu-$host_os], [x86_64-linux* | aarch64-linux*], [],
    [AC_MSG_ERROR([the runtime needs Linux on x86-64 or aarch64, not $host])])
dnl musl has no macro of its own, and musl-gcc reports the system's triplet.
AC_CHECK_DECL([__GLIBC__], [LIBC=glibc], [LIBC=musl], [[#include <features.h>]])
AC_SUBST([LIBC])
AS_IF([test $LIBC = glibc],
    [AC_CHECK_FUNC([_dl_find_object], [],
        [AC_MSG_ERROR([the runtime needs glibc 2.35 or later, or musl])])])
AC_CHECK_HEADER([linux/perf_event.h], [],
    [AC_MSG_ERROR([the kernel's headers are missing; for musl-gcc see docs/cross.md])])

AC_ARG_ENABLE([analyzer],
    [AS_HELP_STRING([--disable-analyzer], [build only the runtime, as for another machine])])
AM_CONDITIONAL([ANALYZER], [test "$enable_analyzer" != no])
AS_IF([test "$enable_analyzer" = no], [
AC_CHECK_HEADER([xxhash.h], [],
    [AC_MSG_ERROR([xxhash.h is missing (Debian: libxxhash-dev); name its folder in CPPFLAGS])])
], [
PKG_PROG_PKG_CONFIG
PKG_CHECK_MODULES([XXHASH], [libxxhash >= 0.8])
PKG_CHECK_MODULES([GLIB], [glib-2.0 >= 2.68])
PKG_CHECK_MODULES([SQLITE], [sqlite3 >= 3.38])
PKG_CHECK_MODULES([DW], [libdw libelf zlib])
PKG_CHECK_MODULES([ZSTD], [libzstd >= 1.4])
PKG_CHECK_MODULES([JANSSON], [jansson >= 2.13])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [],
    [AC_MSG_WARN([cmocka is missing, and "make check" needs it])])
AC_CHECK_LIB([iberty], [cplus_demangle], [AC_SUBST([IBERTY_LIBS], [-liberty])],
    [AC_MSG_ERROR([libiberty is missing (Debian: libiberty-dev)])])

AC_ARG_VAR([PYTEST], [pytest with the xdist plug-in, for "make check"])
AC_CACHE_CHECK([for pytest with xdist], [ac_cv_path_PYTEST],
    [AC_PATH_PROGS_FEATURE_CHECK([PYTEST], [pytest-3 pytest],
        [AS_IF(["$ac_path_PYTEST" --noconftest --help 2>/dev/null | grep -e --numprocesses >/dev/null],
            [ac_cv_path_PYTEST=$ac_path_PYTEST ac_path_PYTEST_found=:])],
        [ac_cv_path_PYTEST=no])])
PYTEST=$ac_cv_path_PYTEST
AS_IF([test "$PYTEST" = no],
    [AC_MSG_WARN([pytest or its xdist plug-in is missing, and "make check" needs them])
     PYTEST=pytest])
])

dnl Without it, a prefetch for writing is one for reading.
AS_IF([test "$host_cpu" = x86_64], [AC_SUBST([PREFETCH_CFLAGS], [-mprfchw])])
AM_CONDITIONAL([X86_64], [test "$host_cpu" = x86_64])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
