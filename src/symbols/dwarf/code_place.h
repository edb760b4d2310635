/* What an address is in the source. Everything that is pointed to lives as long as the finder,
 * and no text is safe text. */
#pragma once

#include "symbols/elf/symbol.h"

typedef struct Binary Binary;

/* A function as DWARF declares it. What is unknown is NULL or 0. */
typedef struct {
    const char *raw;       /* the linkage name, else the qualified or plain one; never NULL */
    const char *qualified; /* with its scopes: for Rust, and for C++ without a linkage name */
    const char *file;
    uint32_t line;
    bool is_mangled;
    uint64_t identity; /* the same for all copies that one DIE of a binary describes */

    /* Its DIE, for definition_qualified. */
    struct DwarfReader *reader;
    struct Dwarf_CU *unit;
    void *entry;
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
    uint32_t version; /* of JIT code (symbols/jit.h) */

    /* The results, each NULL or 0 where unknown. */
    const Symbol *symbol;
    const InlineScope *scope; /* the innermost */
    const char *file;
    const uint8_t *file_md5; /* 16 bytes */
    uint32_t line;
} CodePlace;
