/* The second step of a listing: from spots to instructions. */
#pragma once

#include "analysis/listing/listing_count.h"

/* Fills `copies` and `instructions`, but not the instructions' `line` and `inlined`. */
void listing_add_copies(Listing *listing, const Spots *spots, Syntax syntax);

/* A function's name as the analysis would show it, from its raw name; and its label, or 0. */
const char *listing_function_name(const Analysis *analysis, CodeStore *store, Id module,
                                  const char *raw, Arena *arena, LabelId *label);
