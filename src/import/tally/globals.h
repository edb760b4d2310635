/* The global variables and fields at data addresses. */
#pragma once

#include "import/collect/user_space.h"

typedef struct {
    const Symbol *symbol;
    Id module;
    uint64_t bias; /* what loading added to its address */
} Global;

/* Set the first two, and leave the rest zero. For the tallying thread. */
typedef struct {
    Profile *profile;
    Modules *modules;
    VEC(struct Inspected) inspected;
} Globals;

/* Looks only in modules that have been on a stack. `symbol` is NULL if there is none. */
Global globals_find(const Globals *globals, const UserSpace *space, uint64_t address);

void global_append_name(Global global, Buffer *name);

/* Appends ".workers[2].count", or "" for a variable without fields. Returns false if debug info
 * does not tell. `stack` is that of code which used the address. A thorough search can take a
 * second. */
bool globals_append_field(Globals *globals, Global global, uint64_t address, Id stack,
                          bool is_thorough, Buffer *name);

void globals_free(Globals *globals);
