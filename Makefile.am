# One non-recursive build. Each part lists its own files in the fragment included below.
AM_CPPFLAGS = -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I$(srcdir)/src -I$(srcdir) $(DEPS_CFLAGS)
AM_CFLAGS = -std=c11 -pthread $(WARNINGS) $(WORKAROUNDS)
AM_LDFLAGS = -pthread -Wl,--as-needed
ARFLAGS = cr

bin_PROGRAMS = stackview
stackview_SOURCES = src/cli/main.c
stackview_LDADD = libstackview.a $(DEPS_LIBS)

noinst_LIBRARIES = libstackview.a
libstackview_a_SOURCES =

EXTRA_DIST = LICENSE README.md bootstrap build-aux/check-includes build-aux/packages.sh \
	build-aux/screenshot bench docs
CLEANFILES =

include db/part.am
include src/analysis/part.am
include src/analysis/costs/part.am
include src/analysis/columns/part.am
include src/analysis/diff/part.am
include src/analysis/findings/part.am
include src/analysis/listing/part.am
include src/analysis/select/part.am
include src/analysis/summary/part.am
include src/analysis/tree/part.am
include src/analysis/waits/part.am
include src/arch/part.am
include src/arch/aarch64/part.am
include src/arch/x86_64/part.am
include src/base/part.am
include src/base/os/part.am
include src/cli/part.am
include src/cli/record/part.am
include src/cli/commands/part.am
include src/import/part.am
include src/import/tally/part.am
include src/import/callgraph/part.am
include src/import/capture/part.am
include src/import/collect/part.am
include src/import/dataflow/part.am
include src/import/unwind/part.am
include src/import/verify/part.am
include src/input/part.am
include src/input/perf/part.am
include src/input/pprof/part.am
include src/input/records/part.am
include src/input/text/part.am
include src/names/part.am
include src/output/export/part.am
include src/output/report/part.am
include src/profile/part.am
include src/profile/build/part.am
include src/profile/copy/part.am
include src/record/part.am
include src/record/live/part.am
include src/symbols/part.am
include src/symbols/dwarf/part.am
include src/symbols/elf/part.am
include src/symbols/find/part.am
include src/symbols/runtime/part.am
include ui/part.am
include ui/actions/part.am
include ui/browser/part.am
include ui/terminal/part.am
include ui/views/part.am
include ui/widgets/part.am
include samples/part.am
include packaging/part.am
include tests/part.am
