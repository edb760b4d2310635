/* What a Binary holds, for the files that answer questions about one. The finder makes and frees
 * it. */
#pragma once

#include "symbols/binary.h"
#include "symbols/cfi.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/elf/links.h"
#include "symbols/jit.h"
#include "symbols/runtime/kernel.h"

struct Binary {
    Dso dso;
    const ElfFile *code; /* the DSO's file if it holds the bytes that ran, else NULL */
    Kernel kernel;
    Jit *jit; /* NULL for all but JIT code */
    Once functions_read, data_read;
    SymbolTable functions, data;
    Links links;
    DebugInfo debug_info;
    CfiTable *cfi;
    atomic_bool is_prefetched;
};
