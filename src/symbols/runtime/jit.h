/* Names that a runtime wrote for its generated code: perf map files and jitdump. */
#pragma once

#include "symbols/elf/symbol_table.h"
#include "symbols/find/dso.h"

/* Fills the table, and finishes it as a history. */
void jit_read_functions(const Dso *dso, SymbolTable *table);
