/* What a shape's --tag, --group-by and --weigh-by mean for one event. An option whose key the event
 * lacks does not apply to it, so that it can stand beside an event that has the key. */
#pragma once

#include "analysis/select/shape.h"
#include "profile/profile.h"

/* The arrays are by list of tags, and NULL if no option calls for them. */
typedef struct {
    bool *passes;
    uint64_t *weights;
    const char *unit;   /* of the weights, or "" */
    bool needs_samples; /* the totals alone do not have all the values */
} TagQuery;

/* Fails on a key that no event has. The query needs tag_query_free on failure too. */
MUST_USE Error *tag_query_build(const Profile *profile, const Shape *shape, Id event,
                                TagQuery *query);
void tag_query_free(TagQuery *query);

static inline Id sample_tags(const Profile *profile, const Sample *sample)
{
    return sample->tags ? sample->tags : profile->totals.items[sample->total].tags;
}

static inline bool tag_query_reads_tags(const TagQuery *query)
{
    return query->passes || query->weights;
}

static inline bool tag_query_passes(const TagQuery *query, Id tags)
{
    return !query->passes || query->passes[tags];
}

/* `usual`, unless the shape asks about a key that only other events have. */
Id tag_query_event(const Profile *profile, const Shape *shape, Id usual);

/* Appends a line for each option that does not apply to the event. */
void tag_query_caveats(const Profile *profile, const Shape *shape, Id event, Buffer *out);

/* Fails with ERROR_USAGE unless it has the form of a value of --tag. */
MUST_USE Error *tag_condition_check(const char *text);

/* The event's key of that name, or with event 0 any event's; or 0. */
Id tag_key_find(const Profile *profile, Id event, const char *name);

/* By list: its row with a key of that name, or 0. The caller frees. */
Id *tag_rows_of(const Profile *profile, const char *name);

/* Appends "fd=1", as --tag takes it; or "fd=(other)". */
void tag_describe(const Profile *profile, Id id, Buffer *out);
