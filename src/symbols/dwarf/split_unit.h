/* Joins a skeleton to its split unit, wherever that is. libdw can do so only by opening the file
 * that a skeleton names, and before 0.191 only if that is a plain .dwo file. So it is given a
 * skeleton made for the purpose, which names the file that was found, or a .dwo made in memory. */
#pragma once

#include "base/buffer.h"
#include "symbols/dwarf/debug_image.h"

typedef struct {
    Dwarf_Die die; /* its `addr` is NULL unless it was joined */
    DwarfHandle skeleton;
    Buffer image, info, abbreviations;
} SplitUnit;

/* `holder` is a .dwo file, an object file or a package, and `image` has the skeleton. False if the
 * unit is not there. `split` is all zero, and is so again after a failure. */
bool split_unit_open(SplitUnit *split, Dwarf_Die *skeleton, const DebugImage *image,
                     const ElfFile *holder);
void split_unit_close(SplitUnit *split);
