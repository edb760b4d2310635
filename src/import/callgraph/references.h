/* One pass over a whole binary, for the code addresses that it holds, computes or jumps to. It
 * may find too much, but not too little. */
#pragma once

#include "symbols/binary.h"

/* Whether a pointer may lead to a function. */
typedef enum {
    POINTED_NEVER,
    POINTED_IF_LOOKED_UP, /* it is exported, so dlsym may give its address */
    POINTED_PERHAPS,      /* code reads it from the GOT, if only to call it; or we cannot tell */
    POINTED_SURELY,       /* data holds its address, or code computes it */
} Pointed;

typedef struct References References;

/* Returns NULL if the binary has no section headers, is too large or is of an unknown
 * architecture. Thread-safe. */
References *references_find(Binary *binary);

/* What the binary does with one of its own addresses, and with a name that the loader looks up. */
Pointed references_point_to(const References *references, uint64_t address);
Pointed references_point_to_name(const References *references, const char *name);

/* These append the addresses of what may be jumps there. Short jumps are not found. */
void references_jumps_to(const References *references, uint64_t address, U64Vec *sources);
void references_jumps_to_name(const References *references, const char *name, U64Vec *sources);

bool references_export(const References *references, uint64_t address);
bool references_import(const References *references, const char *name);
const U64Vec *references_resolvers(const References *references);

/* Accepts NULL. */
void references_free(References *references);
