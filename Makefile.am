# The one makefile. Each part lists its own files in a part.am beside them.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)
AM_CFLAGS = -std=gnu11 $(WARNING_CFLAGS)

bin_PROGRAMS = tranalyze
noinst_LIBRARIES =
check_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST =

include libtrace/part.am
include analyzer/part.am
include tests/part.am
