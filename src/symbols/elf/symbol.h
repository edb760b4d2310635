/* What symbol tables and relocations say. Texts are as found in the file. */
#pragma once

#include "base/compiler.h"

typedef struct {
    const char *name; /* without a symbol version; a PLT stub is "memcpy@plt" */
    uint64_t start, end;
    uint32_t aliases;   /* symbols with this start: this[0] to this[aliases - 1], best name first */
    bool is_global;     /* other modules can bind to it */
    bool is_weak;       /* another definition may take its place */
    bool is_ifunc;      /* the code is a resolver, which returns the function to call */
    bool is_stub;       /* a PLT stub */
    bool size_is_guess; /* the symbol has none, so it ends at the next */
    const char *source; /* a local symbol's file, as the symbol table has it, or NULL */
} Symbol;

/* Where a call through a slot ends up, as far as the file says. */
typedef struct {
    const char *name; /* the symbol that the loader looks up, or NULL if it looks up none */
    uint64_t address; /* the target in this binary, or 0; with a name, another module's may win */
    bool is_ifunc;    /* `address` is that of a resolver */
} LinkTarget;
