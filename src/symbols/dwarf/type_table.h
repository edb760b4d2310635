/* From DIEs to types, for this folder's files only. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"
#include "symbols/dwarf/debug_info.h"
#include "symbols/dwarf/definition_index.h"
#include "symbols/dwarf/die.h"
#include "symbols/dwarf/type.h"

/* Start with the first two fields. */
typedef struct TypeTable {
    DwarfReader *reader;
    DefinitionIndex *definitions;
    Map numbers; /* by the DIE's address in memory */
    VEC(Type *) types;
    Arena storage;
} TypeTable;

/* The type that a DIE's DW_AT_type names, or NULL. */
Type *type_table_type_of(TypeTable *table, Dwarf_Die *die);

/* Reads a type's target and members, unless that has been done. */
void type_table_expand(Type *type);

void type_table_free(TypeTable *table);
