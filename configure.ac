AC_INIT([stackview], [0.3.0])
AC_CONFIG_SRCDIR([src/profile/profile.h])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

PKG_CHECK_MODULES([DEPS], [libdw >= 0.186 libelf sqlite3 >= 3.37 ncursesw libzstd zlib
                           libdeflate liblzma capstone >= 4 libxxhash libarchive libpcre2-8 libmd
                           libtraceevent libprotobuf-c])
AC_CHECK_PROGS([PROTOC_C], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [AC_MSG_ERROR([protoc-c is missing: install protobuf-c-compiler])])
dnl Other people's headers are not held to our warnings, and ncurses's feature macros are ours to set.
DEPS_CFLAGS=$(echo " $DEPS_CFLAGS" | sed 's/ -I/ -isystem /g; s/ -D_[[A-Z]]*_SOURCE[[^ ]]*//g')
dnl The shared libarchive loads libxml2, ICU and libstdc++ for formats that we do not read, which
dnl nearly doubles the time that a command takes to start. The static one brings only what is used.
AC_ARG_ENABLE([static-libarchive],
              [AS_HELP_STRING([--disable-static-libarchive], [always use the shared libarchive])])
AS_IF([test "$enable_static_libarchive" != no], [
  AC_MSG_CHECKING([for a static libarchive])
  usual_libs=$LIBS
  LIBS=$(echo " $DEPS_LIBS " | sed 's/ -larchive / -l:libarchive.a -lbz2 -llz4 -lnettle -lzstd -llzma -lz /')
  AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <archive.h>]],
                   [[archive_read_support_format_zip(0); archive_read_support_filter_lz4(0);]])],
                 [DEPS_LIBS=$LIBS; AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])])
  LIBS=$usual_libs])
AC_SEARCH_LIBS([cplus_demangle], [iberty], [],
               [AC_MSG_ERROR([libiberty is missing: install libiberty-dev or binutils-devel])])
AC_SEARCH_LIBS([sqrt], [m])
AC_SEARCH_LIBS([dlopen], [dl])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [],
                  [AC_MSG_WARN([cmocka is missing: `make check' needs it])])
AC_CACHE_CHECK([for a Python with pytest], [ac_cv_path_PYTHON],
  [AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
     ["$ac_path_PYTHON" -c 'import pytest, xdist, pyte' 2>/dev/null &&
        ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:],
     [ac_cv_path_PYTHON=no])])
AC_SUBST([PYTHON], [$ac_cv_path_PYTHON])

WARNINGS="-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wformat=2 -Wvla"
WARNINGS="$WARNINGS -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings -Wundef"
WARNINGS="$WARNINGS -Wno-overlength-strings"
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])],
              [test "$enableval" = no || WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

dnl Debian 13's gcc 14.2 inverts the test of a bit on x86 where a conditional move follows it.
AC_MSG_CHECKING([whether $CC tests bits correctly])
usual_cflags=$CFLAGS
CFLAGS=-O2
AC_RUN_IFELSE([AC_LANG_PROGRAM([[unsigned sets[1];
    unsigned choose(unsigned set, unsigned bit) { return sets[set] >> bit & 1 ? set : bit; }
    unsigned (*volatile call)(unsigned, unsigned) = choose;]], [[return call(0, 1) != 1;]])],
  [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no]); AC_SUBST([WORKAROUNDS], ['-mtune-ctrl=^use_bt'])],
  [AC_MSG_RESULT([unknown])])
CFLAGS=$usual_cflags

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
