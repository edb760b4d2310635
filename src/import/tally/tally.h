/* Turns walked samples into the profile's rows, in the recording's order, so that the ids do not
 * depend on how the work was shared out. */
#pragma once

#include "import/collect/walk.h"
#include "import/tally/argument_tags.h"
#include "import/tally/branch_tally.h"
#include "import/tally/data_tally.h"
#include "import/tally/waits.h"

/* A record on its way through the import. */
typedef struct {
    const PerfRecord *record;
    Task *task;
    Spaces spaces;
    Walk walk;
    unsigned walker; /* whose list of sites the walk is in; the ends of branches follow it */
} Entry;

typedef struct {
    Id row;
    bool marks_switch, serves_wall;
    ArgumentTags arguments;
} TalliedEvent;

typedef struct {
    Id location, stack;
} PathStep;

/* Set the first four, and leave the rest zero. */
typedef struct {
    ProfileBuilder *builder;
    Modules *modules;
    SampleSink sink;
    Id recording;

    VEC(TalliedEvent) events; /* by PerfEvent.index */
    bool has_own_off_cpu, has_foreign_dumps;
    Id off_cpu;
    Waits waits;
    struct WallTally *wall; /* NULL without wall time */
    bool omits_off_cpu;
    uint64_t first_time, last_time;
    Map totals_by_walk;      /* a total with the stack, by the hash of a recent walk */
    VEC(PathStep) last_path; /* the last stack, from its root */
    Id last_stack, last_sampled;
    const Site *last_site; /* the sampled one */
    VEC(Sample) pending;
    TagBuilder tags;
    BranchTally branches;
    DataTally data;
} Tally;

/* Gives a row to each event of the header that is new, and brings names up to date. Call it while
 * the reader is at rest, before entries that may name a new event. */
void tally_events(Tally *tally, const PerfHeader *header);

/* `sites` has each walker's list. */
MUST_USE Error *tally_entries(Tally *tally, const Entry *entries, size_t count,
                              const SiteVec *sites);

/* For wall_tally.c: a task's row, a walked sample's stack, and one more sample, with the time of
 * its record. The sample's `total` is a guess, or 0. */
Id tally_thread(Tally *tally, Task *task);
Id tally_stack(Tally *tally, const Entry *entry, const SiteVec *lists);
MUST_USE Error *tally_add(Tally *tally, StackTotal amount, Sample sample);

/* Ends the waits that are still open. */
MUST_USE Error *tally_finish(Tally *tally);

/* See pipeline_forget. */
void tally_forget(Tally *tally, Sample *kept, size_t count);

void tally_free(Tally *tally);
