/* Tells suspicious recursion from ordinary. */
#pragma once

#include "profile/profile.h"

/* Recursion is ordinary unless it passes through an edge that cannot have happened. A tail call or
 * a skipped caller only hides frames, so the function really is on the stack twice. */
typedef enum {
    SUSPICION_NONE,
    SUSPICION_GUESSED, /* there was no code to check, but the stacks have the shape of skid */
    SUSPICION_PROVEN,
} Suspicion;

/* A Suspicion for each stack id, or NULL if all would be SUSPICION_NONE; the caller frees it. It
 * is about the physical frame of the stack's last location, as recorded. Where that stack's edge
 * drops frames, the repaired view has no recursion there, but should keep the node findable. */
uint8_t *find_suspicions(const Profile *profile);
