/* A depth-first walk over recorded stacks, for questions about what lies above a frame. */
#pragma once

#include "profile/profile.h"

typedef struct {
    void (*enter)(void *context, Id stack, bool has_children);
    void (*leave)(void *context, Id stack);
    void *context;
} StackVisitor;

/* Visits the stacks that are `wanted`, by stack id. A wanted stack's parent must be so too. */
void stack_walk(const Profile *profile, const bool *wanted, StackVisitor visitor);

/* 0 for location 0. */
static inline Id innermost_function(const Profile *profile, Id location)
{
    return profile->frames.items[profile->locations.items[location].frame].function;
}

/* The stack whose repaired form comes before the frames that this one adds: see verdict.h. */
static inline Id repaired_parent(const Profile *profile, Id stack)
{
    const Stack *stacks = profile->stacks.items;
    Id parent = stacks[stack].parent;
    for (uint32_t left = profile->edges.items[stacks[stack].edge].dropped; left && parent; left--)
        parent = stacks[parent].parent;
    return parent;
}

static inline Id stack_base(const Profile *profile, Id stack, bool is_repaired)
{
    return is_repaired ? repaired_parent(profile, stack) : profile->stacks.items[stack].parent;
}

static inline const Edge *edge_into(const Profile *profile, Id stack)
{
    return &profile->edges.items[profile->stacks.items[stack].edge];
}
