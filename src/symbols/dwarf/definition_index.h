/* Where a binary defines its global variables, and the records that some units only declare. It is
 * built on first use, and threads share it. */
#pragma once

#include "base/compiler.h"

#include <elfutils/libdw.h>

typedef struct DwarfReader DwarfReader;
typedef struct DefinitionIndex DefinitionIndex;

/* The more of the samples the binary has, the more debug info is worth walking. */
DefinitionIndex *definition_index_new(uint64_t samples);

/* One that also walks Rust's units, whose statics often lie in another unit than their users. */
DefinitionIndex *definition_index_new_thorough(void);

/* Accepts NULL. */
void definition_index_free(DefinitionIndex *index);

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
