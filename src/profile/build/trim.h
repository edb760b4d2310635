/* Cuts a profile down to some of its samples, in place. */
#pragma once

#include "profile/profile.h"

/* A sink that adds samples to the totals of the profile, which is its context. */
MUST_USE Error *trim_add_to_totals(void *profile, const Sample *samples, size_t count);

typedef VEC(Id *) IdPointers;

/* Makes the totals those of these samples, and removes the totals and stacks that are then unused.
 * The samples and the stack ids in `held`, which may be NULL, follow the new numbering. */
void trim_to_samples(Profile *profile, Sample *samples, size_t count, const IdPointers *held);

/* Appends the place of every reference to a stack, from any other table. */
void trim_find_stack_references(Profile *profile, IdPointers *references);
