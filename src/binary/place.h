/* What addresses are in the source: functions, inline chains, files and lines. Everything that is
 * pointed to lives as long as the finder, and no text is safe text. */
#pragma once

#include "base/buffer.h"
#include "binary/binary.h"

/* A function as DWARF declares it. What is unknown is NULL or 0. */
typedef struct {
    const char *raw;       /* the linkage name, else the qualified or plain one; never NULL */
    const char *qualified; /* with its scopes: for Rust, and for C++ without a linkage name */
    const char *file;
    uint32_t line;
    bool is_mangled;
    uint64_t identity; /* the same for all copies that one DIE of a binary describes */
} Definition;

/* A function's body, or a call that was inlined into `outer`. */
typedef struct InlineScope {
    const struct InlineScope *outer; /* NULL for the physical function */
    const Definition *definition;
    const char *call_file;
    uint32_t call_line;
    uint64_t start; /* of its first range, if the definition has no file; else 0 */
} InlineScope;

typedef struct {
    Binary *binary;
    uint64_t address;

    /* The results, each NULL or 0 where unknown. */
    const Symbol *symbol;
    const InlineScope *scope; /* the innermost */
    const char *file;
    const uint8_t *file_md5; /* 16 bytes */
    uint32_t line;
} CodePlace;

/* Fills in the results of places in any order, of any binaries. Each unit that holds one is read
 * once, so ask for many at a time. Thread-safe. */
void places_resolve(CodePlace *places, size_t count, unsigned jobs);

/* The name to show for the physical function at a resolved place, or NULL. */
const char *place_physical_name(const CodePlace *place);

/* Whether several functions of the binary bear this name, as static ones may. */
bool binary_has_namesakes(Binary *binary, const char *name);

/* Whether differently named JIT code lay at the address at different times. The last is shown. */
bool binary_reused_address(Binary *binary, uint64_t address);

/* The most that is known of any of the binary's code. */
SymbolLevel binary_symbol_level(Binary *binary);

/* Says where the binary's names come from, and how to get more. `has_lines` is whether most of
 * the places that were asked for had a line. */
SymbolLevel binary_describe_symbols(Binary *binary, bool has_lines, Buffer *source, Buffer *advice);
