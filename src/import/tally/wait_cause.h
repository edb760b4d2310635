/* Why a thread waits, by the functions on its stack and the arguments of its system call. */
#pragma once

#include "import/collect/walk.h"

/* Set `modules`, and leave the rest zero. For the tallying thread. */
typedef struct {
    Modules *modules;
    Map numbers; /* from a site's address in memory to its place in `rules`, plus one */
    VEC(const struct CauseRule *) rules;
} CauseFinder;

typedef struct {
    Site *const *sites; /* leaf first */
    size_t count;
    WaitCause by_call; /* what the system call's number says, or WAIT_NONE if it is unknown */
    const uint64_t *arguments; /* the call's first three, or NULL */
} WaitEvidence;

typedef struct {
    WaitCause cause;
    uint64_t futex; /* one address for all the words of a lock or a condition; 0 for none */
    bool is_shared; /* other processes may wait for it too */
} FoundCause;

FoundCause wait_cause_find(CauseFinder *finder, WaitEvidence evidence);

typedef enum {
    WAKER_PLAIN,
    WAKER_SENDS, /* a packet; on the loopback device, its thread wakes from a soft interrupt */
    WAKER_KILLS, /* its process ends, and takes the other threads along */
} WakerDeed;

WakerDeed wait_cause_deed(CauseFinder *finder, Site *const *sites, size_t count);

void wait_cause_free(CauseFinder *finder);
