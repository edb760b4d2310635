/* The files and other code that a recording maps. A module's binary is looked for at its first
 * hit, and only hit modules get a row in the profile. */
#pragma once

#include "import/collect/address_space.h"
#include "input/records/record.h"
#include "profile/build/builder.h"
#include "symbols/finder.h"

#include <pthread.h>

struct MappedModule {
    BinaryRequest request;
    uint32_t number;    /* its own */
    bool is_mapped;     /* for modules_sweep */
    const char *symbol; /* the one function of code that the kernel made at run time, or NULL */

    pthread_mutex_t lock; /* for the next three */
    bool was_sought;
    Binary *binary;
    char *advice;

    Id row;
};

typedef struct {
    const PerfHeader *header;
    BinaryFinder *finder;
    uint64_t recorded_at;

    /* The reading thread's. */
    Interner keys;
    VEC(MappedModule *) all;       /* by key number, less one */
    VEC(MappedModule *) generated; /* these have no key */
    const char *kernel_symbol, *kernel_build_id;
    uint64_t kernel_address;

    /* The tallying thread's. */
    RowIndex rows;
    VEC(Binary *) binaries; /* by module id */
} Modules;

/* The next five are for the reading thread. But for the first, equal requests give one module. */

/* `incarnation` tells apart the programs that one PID ran, since each has JIT code of its own. */
MappedModule *modules_for_generated(Modules *modules, uint32_t pid, uint32_t incarnation);
MappedModule *modules_for_mmap(Modules *modules, const PerfRecord *record);
MappedModule *modules_for_ksymbol(Modules *modules, const PerfKsymbol *ksymbol);

/* The kernel proper. `record` is its mapping, or NULL where the recording has none. */
MappedModule *modules_for_kernel(Modules *modules, const PerfRecord *record);

/* Holds the addresses that no mapping does. */
MappedModule *modules_for_unmapped(Modules *modules);

/* The module's binary, or NULL. Safe from any thread. */
Binary *modules_binary(Modules *modules, MappedModule *module);

/* The address as the module's row will count it. `mapping` may be NULL. Safe from any thread. */
uint64_t modules_address(Modules *modules, MappedModule *module, const Mapping *mapping,
                         uint64_t sampled);

/* For the tallying thread: the module's row, which is added on first use. */
Id modules_row(Modules *modules, MappedModule *module, Profile *profile);

/* While no other thread is at work: completes `binaries`, and reads what perf maps and jitdumps
 * have gained. Returns for each module id whether its names may have changed. The caller frees
 * that. */
bool *modules_refresh(Modules *modules, const Profile *profile);

/* While no other thread is at work: frees the modules of generated code that nothing has hit and
 * that are not marked `is_mapped`, and clears the marks. */
void modules_sweep(Modules *modules);

void modules_free(Modules *modules);

Architecture recording_architecture(const PerfHeader *header);
