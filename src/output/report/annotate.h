/* The report of `stackview annotate`. */
#pragma once

#include "analysis/listing/listing_rows.h"

#include <stdio.h>

enum {
    CONTEXT_ALL = INT32_MAX
};

/* Leaves out the rows that are more than `context` rows from a sample. */
void report_annotate_text(FILE *out, const Listing *listing, ListingShow show, uint32_t context);

void report_annotate_json(FILE *out, const Listing *listing, ListingShow show);
