/* What an import stores about a function's name. Everything here is thread-safe, and accepts any
 * bytes. */
#pragma once

#include "base/buffer.h"

/* Appends the C++, Rust, D or OCaml symbol demangled, without Rust's hashes. Returns false, and
 * appends nothing, if the symbol is not mangled, is damaged, or is past the limits below. */
bool names_demangle(Buffer *out, const char *symbol);

enum {
    NAMES_MAX_SYMBOL = 16 * 1024,    /* bytes of a symbol that is still demangled */
    NAMES_MAX_DEMANGLED = 256 * 1024 /* bytes that it may expand to */
};

/* The texts of a Function row; read them with buffer_text. All zero is empty. One value can be
 * filled again and again, which saves allocations. */
typedef struct {
    Buffer name, debug_name, key;
    bool wants_qualified; /* the symbol could not be read, and DWARF's name was not given */
} FunctionNames;

/* Fills `names`. `raw` is the linkage name or symbol, or the plain name where there is none; names
 * that perf or a JIT has already demangled are fine. `qualified` is DWARF's name, or NULL: the
 * DW_AT_name of each enclosing namespace, type and function and of the function itself, joined
 * by "::". An unnamed namespace is "(anonymous namespace)", and an unnamed class "{unnamed type}".
 */
void names_describe(FunctionNames *names, const char *raw, const char *qualified);

void function_names_free(FunctionNames *names);

/* The length of a symbol without its version and its clone suffixes: .cold, .isra.0, .llvm.N... */
size_t names_length_without_suffixes(const char *symbol);
