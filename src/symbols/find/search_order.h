/* Where each kind of file is looked for, in order. docs/symbols.md lists the same. */
#pragma once

#include "base/buffer.h"
#include "symbols/find/dso.h"

/* Each returns the file, or NULL with the reason in `advice`. */
ElfFile *search_user_binary(const Dso *dso, Buffer *advice);
ElfFile *search_vdso(const Dso *dso, Buffer *advice);

/* The kernel's image. With `download`, only debuginfod is asked. */
ElfFile *search_vmlinux(const Dso *dso, bool download);

/* A separate file with the DWARF or the symbol table that the binary's own file lacks, or NULL.
 * It is sought once, and the DSO owns it. Thread-safe. */
const ElfFile *search_debug_file(Dso *dso);

/* The file of DIEs that dwz moved out of `debug_file`. */
ElfFile *search_shared_debug_file(const Dso *dso, const ElfFile *debug_file, const char *name,
                                  const BuildId *build_id);
