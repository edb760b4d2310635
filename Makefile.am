# One non-recursive build. Each part lists its own files in the fragment included below.
AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(srcdir)/src -I$(srcdir) $(DEPS_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNINGS)
AM_LDFLAGS = -pthread -Wl,--as-needed
ARFLAGS = cr
LDADD = libstackview.a $(DEPS_LIBS)

bin_PROGRAMS = stackview
stackview_SOURCES = src/cli/main.c

noinst_LIBRARIES = libstackview.a
libstackview_a_SOURCES =

UNIT_LDADD = libtestsupport.a $(LDADD) $(CMOCKA_LIBS)
check_LIBRARIES = libtestsupport.a
libtestsupport_a_SOURCES =
check_PROGRAMS =

EXTRA_DIST = LICENSE README.md bootstrap build-aux/check-rooms build-aux/packages.sh bench docs
CLEANFILES =
AM_DEFAULT_SOURCE_EXT = .c

include src/base/part.am
include src/profile/part.am
include src/input/part.am
include src/perf/part.am
include src/text/part.am
include src/names/part.am
include src/binary/part.am
include src/unwind/part.am
include src/arch/part.am
include src/verify/part.am
include src/import/part.am
include src/analysis/part.am
include src/report/part.am
include src/cli/part.am
include src/annotate/part.am
include src/export/part.am
include db/part.am
include ui/part.am
include samples/part.am
include packaging/part.am
include tests/part.am
