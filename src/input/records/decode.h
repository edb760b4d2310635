/* The kernel's records, from bytes to fields. Each function returns false for a damaged record. */
#pragma once

#include "input/records/catalogue.h"
#include "input/records/deferred.h"

/* What a sample holds that the reader acts on itself. */
typedef struct {
    Cursor counts; /* counter values with their IDs, if the sample stands for a group */
    bool is_deferred;
    uint32_t dropped; /* see dropped.h */
    uint64_t cookie;
} SampleExtras;

bool decode_sample(const EventLayout *layout, const RawRecord *raw, PerfRecord *record,
                   SampleExtras *extras);

/* Whether decode_side_record takes records of this type. */
bool is_side_record(uint32_t type);
bool decode_side_record(const EventLayout *layout, const RawRecord *raw, PerfRecord *record);

/* Sets all but the chain's chunk. */
bool decode_deferred_chain(const EventLayout *layout, const RawRecord *raw, DeferredChain *chain);
