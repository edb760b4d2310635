/* An ELF file's symbols. */
#pragma once

#include "symbols/elf/symbol_table.h"

/* Each fills and finishes a table. `full` is the file or its debug file, whichever has a whole
 * symbol table, or NULL. */
void elf_symbols_read_functions(SymbolTable *table, const ElfFile *file, const ElfFile *full);
void elf_symbols_read_data(SymbolTable *table, const ElfFile *file, const ElfFile *full);

/* The value of a symbol of any kind, or 0. */
uint64_t elf_symbol_value(const ElfFile *file, const char *name);
