/* .gopclntab, as Go has written it since 1.18. Its runtime needs it, so strip leaves it. */
#pragma once

#include "symbols/elf/symbol_table.h"

/* Adds the functions. False if there are none. */
bool go_symbols_read(const ElfFile *file, SymbolTable *table);
