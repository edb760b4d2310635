/* Names that a runtime wrote for its generated code: perf map files and jitdump. */
#pragma once

#include "binary/dso.h"
#include "binary/symbol_table.h"

/* Fills the table, and finishes it as a history. */
void jit_read_functions(const Dso *dso, SymbolTable *table);
