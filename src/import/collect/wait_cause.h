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

/* Whether the stack is that of a thread which sends a packet. On the loopback device, it then wakes
 * the receiver from what counts as an interrupt. */
bool wait_cause_is_sending(CauseFinder *finder, Site *const *sites, size_t count);

void wait_cause_free(CauseFinder *finder);
