/* A profile as plain arrays, one for each table of the database. Every text in a row is safe text
 * (base/text.h) owned by the profile, and is never NULL in a profile that passed validation. */
#pragma once

#include "base/error.h"
#include "base/interner.h"
#include "base/text.h"
#include "profile/annotation.h"
#include "profile/branch.h"
#include "profile/core.h"
#include "profile/note.h"
#include "profile/store.h"
#include "profile/tag.h"
#include "profile/verdict.h"

struct Profile {
    VEC(Meta) meta;
    VEC(Recording) recordings;
    VEC(Warning) warnings;
    VEC(Event) events;
    VEC(Process) processes;
    VEC(Thread) threads;
    VEC(Module) modules;
    VEC(SourceFile) files;
    VEC(Function) functions;
    VEC(Frame) frames;
    VEC(Location) locations;
    VEC(Stack) stacks;
    VEC(WaitObject) wait_objects;
    VEC(TagKey) tag_keys;
    VEC(Tag) tags;
    VEC(Branch) branches;
    VEC(BranchStack) branch_stacks;
    VEC(DataRegion) data_regions;
    VEC(StackTotal) totals;
    VEC(DataTouch) data_touches;
    VEC(Edge) edges;
    VEC(Inferred) inferred;
    VEC(Note) notes;
    VEC(Bookmark) bookmarks;
    Annotations annotations;

    Arena storage;             /* texts and blobs */
    const char *path;          /* of the database, or "" */
    const ProfileStore *store; /* NULL without a database */
    void *store_state;
};

/* An empty profile: each table holds its blank row 0. */
Profile *profile_new(void);

/* Also closes the store. Accepts NULL. */
void profile_free(Profile *profile);

#define AUTO_PROFILE SCOPED(profile_free_variable)
void profile_free_variable(Profile **profile);

/* A safe copy that lives as long as the profile. NULL gives "". */
const char *profile_text(Profile *profile, const char *text);
const char *profile_text_n(Profile *profile, const char *text, size_t length, TextForm form);

void profile_warn(Profile *profile, Id recording, WarningLevel level, const char *summary,
                  const char *format, ...) PRINTF_LIKE(5, 6);

/* The value, or "". */
const char *profile_meta(const Profile *profile, const char *key);
void profile_set_meta(Profile *profile, const char *key, const char *value);

/* How many threads a pass over its rows is worth. */
unsigned profile_jobs(const Profile *profile);

/* The outermost frame of a frame's inline chain. */
static inline Id profile_physical_frame(const Profile *profile, Id frame)
{
    while (profile->frames.items[frame].caller)
        frame = profile->frames.items[frame].caller;
    return frame;
}

/* The function of a location's physical frame; 0 for location 0. */
static inline Id profile_physical_function(const Profile *profile, Id location)
{
    Id frame = profile_physical_frame(profile, profile->locations.items[location].frame);
    return profile->frames.items[frame].function;
}

/* The location that annotation charges a total to. */
static inline Id profile_sampled_location(const Profile *profile, const StackTotal *total)
{
    return total->sampled ? total->sampled : profile->stacks.items[total->stack].location;
}

/* Whether a sample lies in from <= time < to, where `to` 0 is the end. A wait does if any part of
 * it does, and is cut to that part. */
static inline bool profile_cut_sample(const Profile *profile, Sample *sample, uint64_t from,
                                      uint64_t to)
{
    Id event = profile->totals.items[sample->total].event;
    if ((from || to) && profile->events.items[event].kind == EVENT_OFF_CPU)
        return sample_clip_wait(sample, from, to ? to : UINT64_MAX);
    return sample->time >= from && (!to || sample->time < to);
}
