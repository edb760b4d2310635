/* What all DIEs of one abbreviation have in common. libdw works it out anew for each DIE, which is
 * most of the cost of passing over a unit's thousands of declarations. */
#pragma once

#include "base/compiler.h"

#include <elfutils/libdw.h>

typedef struct {
    int tag;
    bool has_children;
    bool is_code;    /* a subprogram with addresses */
    bool is_located; /* a variable with a location */
    /* In bytes from the DIE's start; 0 where that varies, or does not lead to the next sibling. */
    uint32_t size, sibling_at;
} DieShape;

/* Of one unit. */
typedef struct {
    const uint8_t *start, *end;
    bool swap;
    uint8_t address_size, offset_size;
    DieShape by_code[128]; /* compilers give the one-byte codes to most DIEs */
} DieShapes;

void die_shapes_init(DieShapes *shapes, Dwarf_Die *unit);

/* The DIE must start before the unit's end. */
DieShape die_shape(DieShapes *shapes, Dwarf_Die *die);

/* The address after a DIE and its children, or NULL if only libdw can tell. */
const uint8_t *die_shape_skip(const DieShapes *shapes, DieShape shape, const Dwarf_Die *die);

/* Moves a DIE of that shape to its next sibling, if it has one. */
bool die_shape_next(const DieShapes *shapes, DieShape shape, Dwarf_Die *die);
