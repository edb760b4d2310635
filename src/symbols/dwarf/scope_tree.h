/* Where a unit's functions and scopes are. libdw can neither find a function by address nor a
 * DIE's parent without walking the unit, so it is walked once, on first use, and threads share the
 * answers. Each passes the unit's DIE from a handle of its own. */
#pragma once

#include "symbols/elf/once.h"
#include "symbols/elf/range_index.h"

#include <elfutils/libdw.h>

/* Start with the first field. Offsets count from the unit's DIE. */
typedef struct {
    uint64_t code_start; /* the linker leaves lower addresses for code that it dropped */

    /* Nearly all functions are at the top or in namespaces. */
    Once walked;
    RangeIndex functions;
    U64Vec members; /* the DIEs found there that have children, in order */
    U32Vec parents; /* for each, the position of its namespace among them, plus 1 */
    U64Vec ends;    /* for each, an offset past its children and before any later DIE's */

    /* The rest are inside classes or other functions, and are sought only after a miss. */
    Once walked_fully;
    RangeIndex all_functions;
} ScopeTree;

/* Where the DW_TAG_subprogram is whose code holds the address, as for die_at; or NULL. */
const uint8_t *scope_tree_function(ScopeTree *tree, Dwarf_Die *unit, uint64_t address);

/* The namespace, type or function that a DIE is nested in. False at the top of the unit. */
bool scope_tree_scope(ScopeTree *tree, Dwarf_Die *unit, const Dwarf_Die *die, Dwarf_Die *scope);

void scope_tree_free(ScopeTree *tree);

/* Adds a DIE's address ranges from `code_start` up. Where they overlap, the linker kept the code
 * of the lowest `offset`, which becomes their value. */
void scope_tree_add_ranges(RangeIndex *index, Dwarf_Die *die, uint64_t offset, uint64_t code_start);
