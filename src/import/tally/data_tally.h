/* The data that samples touch. A measured address stays with its sample. Of those that are
 * estimated from registers, only the sums for busy variables and shared cache lines are kept. */
#pragma once

#include "import/tally/globals.h"
#include "import/tally/sharing.h"
#include "import/tally/site_access.h"

/* Set `globals`, and leave the rest zero. For the tallying thread. */
typedef struct {
    Globals globals;
    SiteAccesses accesses;
    Sharing sharing;
    RowIndex regions;
    Map variable_numbers; /* by symbol and bias */
    VEC(struct TalliedVariable) variables;
    Map part_numbers; /* by total and variable */
    VEC(struct VariablePart) parts;
    uint64_t eligible; /* samples of events that estimates are made for */
    bool is_off;       /* see data_tally_forget */
} DataTally;

typedef struct {
    const PerfRecord *record;
    const UserSpace *space;
    const Site *site; /* the sampled one, which has its location */
} DataSample;

/* For an event that `is_of_memory`: fills in what the sample says of its access, if anything. */
void data_tally_describe(DataTally *tally, DataSample sample, StackTotal *total, Sample *row);

/* For a sample with a region or with 64-bit registers, once it has its total. */
void data_tally_add(DataTally *tally, DataSample sample, const Sample *row);

/* Adds the profile's touches. */
void data_tally_finish(DataTally *tally);

/* Totals are about to be renumbered, so there will be no touches. */
void data_tally_forget(DataTally *tally);

void data_tally_free(DataTally *tally);
