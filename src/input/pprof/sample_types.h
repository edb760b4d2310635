/* Events from pprof's sample types. */
#pragma once

#include "input/pprof/message.h"
#include "profile/profile.h"

typedef struct {
    Id event;        /* 0 if the type is left out */
    uint64_t factor; /* from its unit to the event's */
    uint32_t scale;
    bool is_count;
    uint64_t period; /* the value of one sample, or 0 if that is unknown */
} SampleType;

typedef struct {
    SampleType items[PPROF_LIMIT_SAMPLE_TYPES];
    size_t count;
    size_t counter; /* the type that counts the samples themselves, or `count` */
} SampleTypes;

/* Adds the events, with the one that pprof would show first. */
MUST_USE Error *sample_types_add(SampleTypes *types, const Message *message, Profile *profile,
                                 Id recording);

/* The event, samples and weight that one of a sample's values comes to. A weight that does not fit
 * is UINT64_MAX. */
StackTotal sample_types_amount(const SampleTypes *types, const Pprof__Sample *sample, size_t at);
