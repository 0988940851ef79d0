# The one makefile. Each part lists its own files in a part.am beside them.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)
AM_CFLAGS = -std=gnu11 $(WARNING_CFLAGS)

if ANALYZER
bin_PROGRAMS = tranalyze
endif
tranalyze_SOURCES =
noinst_LIBRARIES =
check_PROGRAMS =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = .ci .clang-format .clang-tidy bootstrap docs setup.cfg tests
# The build works with a header that no part.am names, so the tarball must too.
EXTRA_DIST += $(shell find $(srcdir)/analyzer $(srcdir)/formats -name '*.h')

include libtrace/part.am
if ANALYZER
dist_doc_DATA = CHANGELOG.md CONTRIBUTING.md README.md
manualdir = $(docdir)/docs
manual_DATA = $(wildcard $(srcdir)/docs/*.md $(srcdir)/docs/*.png)
include analyzer/part.am
include tests/part.am
endif

# automake allows no conditional twin of either rule.
.PHONY: stage stage-and-programs check-long bench demo clean-tests \
	built-sources sanitized-address sanitized-thread check-address check-thread check-fuzz
clean-local: clean-runtime clean-tests

# Whole folders are distributed, and automake merges in their twins in the build folder.
# What building and running put in them is taken out.
dist-hook:
	find '$(distdir)/tests/unit' -type f ! -name '*.*' -delete
	find '$(distdir)' \( -name __pycache__ -o -name '.*_cache' -o -name .deps \
		-o -name .dirstamp -o -name node_modules -o -name '*.o' -o -name '*~' \) \
		-prune -exec rm -rf {} +
