/* A function's names and place, gathered along its abstract origins and specifications. */
#pragma once

#include "symbols/dwarf/debug_info.h"

/* What a subprogram or an inlined call is a copy of. It lives as long as the finder. */
const Definition *dwarf_reader_definition(DwarfReader *reader, Dwarf_Die *function);

/* `qualified`, worked out even where a linkage name made that seem needless; or NULL. No other
 * thread may be reading the binary's DIEs. */
const char *definition_qualified(const Definition *definition);
