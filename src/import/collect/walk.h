/* A sample's stack as a list of sites: the recorded chain, then what unwinding finds. */
#pragma once

#include "import/collect/sites.h"

typedef VEC(Site *) SiteVec;

typedef struct {
    size_t first, count; /* in the list of sites, leaf first */
    Site *sampled;       /* the sampled address if it is not the leaf's, else NULL */
    bool is_cut;
    bool is_foreign; /* it has a dump, of a kind of program that we cannot unwind */
    LocationKind cut;
    uint64_t cut_detail; /* the marker's address */
    uint64_t hash;       /* of the sites and the cut */
} Walk;

/* One thread's. */
typedef struct {
    Sites *sites;
    SiteCache *cache;
    Architecture architecture;
    SiteVec *found; /* the list that walks append to */
} Walker;

/* Starts to fetch the bytes that a walk will read first, which are never in the processor's cache.
 */
void walk_prefetch(const PerfRecord *record);

Walk walk_sample(const Walker *walker, const PerfRecord *record, Spaces spaces);
