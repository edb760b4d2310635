/* Adds rows to a profile so that equal things get one row. Every producer of profiles goes
 * through it. Start with (ProfileBuilder){.profile = profile}, on tables that are still empty or
 * whose rows need no finding again. Not thread-safe. */
#pragma once

#include "profile/profile.h"

/* Rows by a key of bytes. */
typedef struct {
    Interner keys;
    U32Vec ids;
} RowIndex;

/* Where the id of the key's row is kept, until the next call: 0 for a key not seen before. */
Id *row_index_slot(RowIndex *index, const void *key, size_t size);
void row_index_free(RowIndex *index);

typedef struct {
    Profile *profile;
    RowIndex files, functions, frames, locations;
    Map stacks, total_kinds, totals;
    Interner total_places;
} ProfileBuilder;

/* Gives a frame to every location that has none yet, for passes that add locations. */
typedef struct {
    Error *(*name_new_locations)(void *context);
    void *context;
} LocationNamer;

/* An empty or NULL path gives 0. */
Id builder_file(ProfileBuilder *builder, const char *path);

/* A function is its module, raw name, file, line and kind. The texts are copied and made safe;
 * a NULL `name` or `key` takes the raw name. */
Id builder_function(ProfileBuilder *builder, const Function *function);

Id builder_frame(ProfileBuilder *builder, Frame frame);

/* The frame "[unknown]" of a module. */
Id builder_unknown_frame(ProfileBuilder *builder, Id module, Origin origin);

/* A location is all of its fields as given here: one made with frame 0 is found again so. */
Id builder_location(ProfileBuilder *builder, Location location);

/* A location that is no code, complete with its frame. */
Id builder_marker(ProfileBuilder *builder, LocationKind kind, uint64_t address);

static inline Id builder_stack(ProfileBuilder *builder, Id parent, Id location)
{
    Id fresh = (Id)builder->profile->stacks.count;
    /* A node's first child is usually its hottest, and was added right after it. */
    const Stack *next = builder->profile->stacks.items + parent + 1;
    if (parent + 1 < fresh && next->parent == parent && next->location == location)
        return parent + 1;
    Id id = map_get_or_put(&builder->stacks, map_pair(parent, location), fresh);
    if (id == fresh)
        vec_push(&builder->profile->stacks, (Stack){parent, location, 0});
    return id;
}

/* Adds `amount`'s samples and weight to the total that agrees with it in every other column.
 * Returns 0, and adds nothing, if a sum would pass INT64_MAX. */
Id builder_count(ProfileBuilder *builder, StackTotal amount);

/* The same, but quicker if that total is `guess`, which may be any other, or 0. */
Id builder_count_again(ProfileBuilder *builder, const StackTotal *amount, Id guess);

/* Finds stacks and totals again after their rows have been renumbered. */
void builder_reindex(ProfileBuilder *builder);

/* Frees the indexes, not the profile. */
void builder_free(ProfileBuilder *builder);
