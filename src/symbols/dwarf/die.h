/* A walk over a unit's DIEs that reads their bytes itself. libdw works out every attribute's size
 * anew for each DIE; this does so once for each abbreviation. With dwarf_child and dwarf_siblingof,
 * importing the benchmark's jvm or tokio takes 14% more CPU time (libdw 0.188, one job, best of 5).
 *
 * Of libdw's types it relies only on what libdw.h shows: a DIE is the address of its bytes, its
 * unit and its abbreviation. */
#pragma once

#include "base/cursor.h"
#include "base/vec.h"

#include <elfutils/libdw.h>

/* What all DIEs of one abbreviation have in common. */
typedef struct {
    Dwarf_Abbrev *abbreviation;
    unsigned tag; /* 0 until such a DIE is met */
    uint32_t first_step;
    bool has_children;
    bool is_code;    /* a subprogram with addresses */
    bool is_located; /* a variable with a location */
} DieShape;

typedef struct {
    /* The present DIE. */
    const uint8_t *address;
    const DieShape *shape;
    size_t depth; /* 0 for the root */

    Cursor rest;  /* from its attributes to the unit's end */
    Cursor whole; /* the unit with its header */
    Dwarf_Die unit;
    uint8_t address_size, offset_size, reference_size;
    VEC(DieShape) shapes; /* by code */
    Dwarf_Off next_abbreviation;
    VEC(int32_t) steps; /* over the attributes of each shape */
} DieWalk;

/* A walk whose root is the unit's DIE. */
DieWalk die_walk_open(Dwarf_Die *unit);
void die_walk_close(DieWalk *walk);

/* Starts again with another DIE of the unit as the root. */
void die_walk_restart(DieWalk *walk, const Dwarf_Die *root);

/* Moves to the next DIE under the root, parents first, passing over the present one's children
 * unless `descend`. False at the end, or at damage. */
bool die_walk_next(DieWalk *walk, bool descend);

/* The present DIE. Unlike die_at, this spares libdw the search for its unit and abbreviation. */
static inline Dwarf_Die die_walk_die(const DieWalk *walk)
{
    return (Dwarf_Die){
        .addr = (void *)walk->address, .cu = walk->unit.cu, .abbrev = walk->shape->abbreviation};
}

/* The DIE at an address in the same file as `unit`. */
bool die_at(const Dwarf_Die *unit, const uint8_t *address, Dwarf_Die *die);

/* As dwarf_formref_die and dwarf_attr_integrate, which in libdw 0.188 take a reference to a
 * supplementary file for one to the same file. The first accepts a NULL attribute. */
bool die_referred_to(const Dwarf_Attribute *attribute, Dwarf_Die *die);
Dwarf_Attribute *die_attribute(const Dwarf_Die *die, unsigned name, Dwarf_Attribute *attribute);

/* DW_AT_name, also through DW_AT_abstract_origin and DW_AT_specification; "" if there is none. */
const char *die_name(Dwarf_Die *die);
