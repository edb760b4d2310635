/* The chain of work and waits that decided when something ended. It goes back in time along one
 * thread, and over to the waker wherever that thread was woken by another. */
#pragma once

#include "profile/profile.h"

/* A sample of `wall`, cut to the part that is on the path. */
typedef struct {
    Sample span;
    uint64_t runnable; /* the time of all threads meanwhile, on a CPU or waiting for one */
} PathPiece;

/* One path for each recording, each in the order of time and without overlap. */
typedef VEC(PathPiece) CriticalPath;

typedef struct {
    const bool *threads; /* by thread id: those at which a path may end */
    uint64_t from, to;
} PathGoal;

/* Fills an empty path, which needs vec_free on failure too. `progress` may be NULL. */
MUST_USE Error *critical_path_find(Profile *profile, PathGoal goal, const Progress *progress,
                                   CriticalPath *path);

/* Whether it has pieces of several programs in one recording. */
bool critical_path_crosses_processes(const Profile *profile, const CriticalPath *path);
