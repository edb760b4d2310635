/* The first step of a listing: where a function's samples are. */
#pragma once

#include "analysis/listing/listing.h"

typedef struct {
    Id location;
    Cost cost;
    LabelId callee; /* the heaviest, or 0 */
    uint64_t callee_weight;
} Spot;

typedef VEC(Spot) Spots;

/* Appends a spot for each location, in no order. Returns the samples that have no address. */
Amount listing_count(const Analysis *analysis, ListingRequest request, Spots *spots);
