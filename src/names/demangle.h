/* Symbols: their mangling schemes and their suffixes. */
#pragma once

#include "names/brackets.h"

typedef enum {
    MANGLING_NONE,
    MANGLING_CPP,
    MANGLING_CPP_OUTLINE, /* its template arguments and parameters could not be read */
    MANGLING_RUST_LEGACY,
    MANGLING_RUST_V0,
    MANGLING_D,
    MANGLING_OCAML,
} Mangling;

bool looks_mangled(const char *symbol);

/* Does what names_demangle does, and tells which scheme it was. */
Mangling demangle(Buffer *out, const char *symbol, bool with_return_type);
