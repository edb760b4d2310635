/* The first step of a listing: where a function's samples are. */
#pragma once

#include "analysis/listing/listing.h"

typedef struct {
    Id location;
    size_t column;
    Cost cost;
    LabelId callee; /* the heaviest, or 0 */
    uint64_t callee_weight;
    BranchCounts branch;
} Spot;

typedef VEC(Spot) Spots;

/* Appends a spot for each location and column, in no order. Returns the first column's samples that
 * have no address. */
Amount listing_count(const Analysis *analysis, ListingRequest request, Spots *spots);

/* Appends a spot for each recorded branch that starts in the listed function. */
MUST_USE Error *listing_count_branches(Listing *listing, Spots *spots);

/* Adds to one column of an instruction's, a line's or the listing's values. */
void listing_add_value(Listing *listing, Value **values, size_t column, Value value);

/* Adds to the values, and if the spot is of the first column to the cost. */
void listing_add_spot(Listing *listing, Cost *cost, Value **values, const Spot *spot);
