/* A .dwp file: the split units of a whole program, with an index of where each has its parts. */
#pragma once

#include "base/buffer.h"
#include "symbols/elf/elf_file.h"

typedef enum {
    PACKAGE_INFO,
    PACKAGE_ABBREV,
    PACKAGE_LOC,
    PACKAGE_LOCLISTS,
    PACKAGE_RNGLISTS,
    PACKAGE_STR_OFFSETS,
    PACKAGE_STR,
    PACKAGE_PARTS
} PackagePart;

/* The names of those sections. */
extern const char *const package_sections[PACKAGE_PARTS];

/* Gives the parts of one unit, as its .dwo file had them. The last two are made in the buffers,
 * since a package pools its strings. False if it has no such unit. */
bool package_find_unit(const ElfFile *package, uint64_t id, Blob parts[PACKAGE_PARTS],
                       Buffer *offsets, Buffer *strings);

/* Appends a number of that many bytes, in the file's byte order. */
void package_add_number(Buffer *out, const ElfFile *file, uint64_t value, unsigned size);
