/* From addresses to functions, inline chains, files and lines. */
#pragma once

#include "symbols/binary.h"
#include "symbols/dwarf/code_place.h"

/* Fills in the results of places in any order, of any binaries. Each unit that holds one is read
 * once, so ask for many at a time. Thread-safe. */
void addr2line_resolve(CodePlace *places, size_t count, unsigned jobs);

/* The same on one thread, for places of the binary whose reader the caller holds. Definitions may
 * lack their qualified names. */
void addr2line_resolve_by(struct DwarfReader *reader, CodePlace *places, size_t count);

/* The name to show for the physical function at a resolved place, or NULL. */
const char *addr2line_physical_name(const CodePlace *place);

/* DWARF's name with its scopes, or NULL, for when the linkage name cannot be demangled. No other
 * thread may be reading the binary's DIEs. */
const char *addr2line_qualified_name(const Definition *definition);
