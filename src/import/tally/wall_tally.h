/* Reads the scheduler's records and our recorder's probes, and tallies the event `wall`. */
#pragma once

#include "import/tally/lives.h"
#include "import/tally/tally.h"

/* Whether the event is recorded only for wall time, and gets no row. */
bool event_serves_wall(const PerfEvent *event);

/* Starts tally->wall if the header has the events for it. */
void wall_tally_events(Tally *tally, const PerfHeader *header);

/* The rest need tally->wall. */
MUST_USE Error *wall_tally_entry(Tally *tally, const Entry *entry, const SiteVec *sites);
MUST_USE Error *wall_tally_finish(Tally *tally);

/* Gives a copy of the tally's profile the spans that are still open, and the sink their samples. */
MUST_USE Error *wall_tally_peek(const Tally *tally, Profile *copy, SampleSink sink);

/* Adds to the profile, or to a copy, what is known only of the whole: parked threads, warnings. */
void wall_tally_describe(const Tally *tally, Profile *profile);

void wall_tally_find_stacks(Tally *tally, IdPointers *held);

/* Accepts NULL. */
void wall_tally_free(struct WallTally *wall);
