/* What a program's addresses mean at one moment. It never changes, so other threads may read it. */
#pragma once

#include "import/collect/modules.h"

enum {
    USER_SPACE_ANCESTORS = 8 /* whose generated code is looked in */
};

typedef struct UserSpace {
    const AddressSpace *mapped;
    const AddressSpace *data;       /* all mappings; empty unless an event has data addresses */
    MappedModule *generated;        /* the program's own JIT code */
    uint32_t latest;                /* version of that code (symbols/jit.h) */
    const struct UserSpace *parent; /* as it was at the fork, or NULL */
} UserSpace;

typedef struct {
    MappedModule *module; /* NULL if nothing is mapped */
    const Mapping *mapping;
    uint32_t version;
} UserCode;

/* The code at an address. Safe from any thread. */
UserCode user_space_find(const UserSpace *space, Modules *modules, uint64_t address);
