/* Symbols by address and by name. All zero is an empty table. Once finished, it is thread-safe. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/map.h"
#include "symbols/elf/elf_file.h"
#include "symbols/elf/once.h"
#include "symbols/elf/range_index.h"
#include "symbols/elf/symbol.h"

typedef struct {
    VEC(Symbol) symbols;
    SymbolLevel level;
    Buffer source;       /* where the names came from */
    const char *problem; /* why there are none, or NULL */
    Arena names;         /* for those that are not in a mapped file */
    ElfFile *unpacked;   /* likewise, or NULL */

    RangeIndex by_address;
    Once names_indexed;
    Map by_name;
    Map namesakes; /* names that symbols at different addresses bear */
} SymbolTable;

/* Sorts the symbols, drops repeats and counts aliases. A symbol whose size is a guess is dropped
 * if it lies inside another, and otherwise ends at the next. */
void symbol_table_finish(SymbolTable *table);

const Symbol *symbol_table_at(const SymbolTable *table, uint64_t address);
const Symbol *symbol_table_named(SymbolTable *table, const char *name);
bool symbol_table_has_namesakes(SymbolTable *table, const char *name);
void symbol_table_free(SymbolTable *table);

/* 0 for a name that programmers write, more for an internal one such as __libc_malloc. */
size_t symbol_name_obscurity(const char *name);
bool symbol_name_is_mangled(const char *name);
