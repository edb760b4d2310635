/* The second step of a listing: from spots to instructions. */
#pragma once

#include "analysis/listing_count.h"

/* Fills `copies` and `instructions`, but not the instructions' `line` and `inlined`. */
void listing_add_copies(Listing *listing, const Spots *spots, Syntax syntax);
