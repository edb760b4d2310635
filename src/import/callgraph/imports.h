/* The names that a binary's relocations refer to. */
#pragma once

#include "base/map.h"
#include "symbols/sections.h"

/* A word that the loader sets to the address of a name. */
typedef struct {
    const char *name;
    uint64_t place;
    bool is_for_stub; /* only the PLT uses it */
    uint32_t next;    /* with the same name, counted from 1 */
} Import;

typedef struct {
    VEC(Import) list;
    Map by_name;
    U64Vec resolvers; /* of the IFUNCs that the binary defines */
} Imports;

Imports imports_read(const Sections *sections, const ArchitectureInfo *info);

/* The first import of the name if `after` is NULL, else the next; NULL at the end. */
const Import *imports_find(const Imports *imports, const char *name, const Import *after);

void imports_free(Imports *imports);
