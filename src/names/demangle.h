/* libiberty's demanglers, kept within bounds of stack, time and output. */
#pragma once

#include "names/span.h"

typedef enum {
    MANGLING_NONE,
    MANGLING_CPP,
    MANGLING_RUST_LEGACY,
    MANGLING_RUST_V0,
} Mangling;

/* Does what names_demangle does, and tells which scheme it was. */
Mangling demangle(Buffer *out, const char *symbol, bool with_return_type);
