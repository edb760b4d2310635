/* An inspector's state, for this room's files only. */
#pragma once

#include "binary/type_table.h"
#include "binary/variable.h"

struct Inspector {
    Binary *binary;
    DwarfReader *reader;
    TypeTable types;
    uint64_t address; /* that selected the function */
    Dwarf_Die function;
    VEC(GlobalVariable) statics; /* of that function */
};

/* Replaces `ranges` by those of a DIE's code. */
void inspector_die_ranges(Dwarf_Die *die, RangeVec *ranges);

/* Whether the two have an address in common. */
bool ranges_intersect(const RangeVec *few, const RangeVec *many);
