/* From DIEs to types, for this room's files only. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"
#include "binary/die.h"
#include "binary/dwarf.h"
#include "binary/type.h"
#include "binary/type_index.h"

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

void type_table_free(TypeTable *table);

/* The definition of a record that a unit only declares. False if there is none, or several. */
bool definition_index_type(DefinitionIndex *index, DwarfReader *reader, Dwarf_Die *declaration,
                           Dwarf_Die *definition);

/* The last variable outside any function that starts at or before the address. `user` is a DIE of
 * the unit that refers to it. */
bool definition_index_variable(DefinitionIndex *index, DwarfReader *reader, Dwarf_Die *user,
                               bool is_worth_a_walk, uint64_t address, Dwarf_Die *variable,
                               uint64_t *start);

/* The address in a location expression that consists of nothing else. */
bool definition_fixed_address(Dwarf_Attribute *location, Dwarf_Op *operations, size_t count,
                              uint64_t *address);
