/* The access to memory that a sample is charged to, and its address by the sample's registers. */
#pragma once

#include "import/collect/sites.h"
#include "import/dataflow/decoding.h"

typedef struct {
    Operand memory;     /* of another kind than OPERAND_MEMORY if there is no access */
    bool writes;        /* or it is the load of a value that is about to be stored back */
    bool is_computable; /* from the registers after it */
} SiteAccess;

/* All zero is empty. For the tallying thread. */
typedef struct {
    Map by_site, by_function; /* to indexes below, plus one */
    VEC(SiteAccess) accesses;
    VEC(uint8_t *) functions; /* for each byte, the length of the instruction that must precede */
    Decoding decodings[ARCHITECTURE_COUNT];
} SiteAccesses;

/* That of the site's own instruction if the sample is exact, else of the one that ran before it.
 * NULL if it has none, or if several can have run before. Valid until the next call. */
const SiteAccess *site_access_find(SiteAccesses *known, Binary *binary, const Site *site,
                                   bool is_exact);

/* The address, or 0 if the registers are not those right after the access, or do not tell. */
uint64_t site_access_address(const SiteAccess *access, Binary *binary, const Site *site,
                             const PerfSample *sample);

/* A sampled register by its DWARF number, or 0. */
uint64_t sample_register(const PerfSample *sample, const ArchitectureInfo *info, unsigned number);

void site_accesses_free(SiteAccesses *known);
