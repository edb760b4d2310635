/* What a Binary holds, for the files that answer questions about one. The finder makes and frees
 * it. */
#pragma once

#include "binary/binary.h"
#include "binary/cfi.h"
#include "binary/debug_info.h"
#include "binary/kernel.h"
#include "binary/links.h"

struct Binary {
    Dso dso;
    const ElfFile *code; /* the DSO's file if it holds the bytes that ran, else NULL */
    Kernel kernel;
    Once functions_read, data_read;
    SymbolTable functions, data;
    Links links;
    DebugInfo debug_info;
    CfiTable *cfi;
    atomic_bool is_prefetched;
};
