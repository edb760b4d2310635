/* What was wrong with a recording. It is counted while reading and put in words at the end, so
 * that the warnings are few whatever the input. */
#pragma once

#include "base/arena.h"
#include "input/records/record_source.h"

typedef struct {
    bool was_killed, is_cut, lacks_features, lacks_data_files;
    bool has_bad_compression, has_hardware_trace, has_unknown_fields;
    bool maps_timed_out, has_rival_build_ids, is_hybrid;
    uint64_t damaged_bytes, first_damage; /* passed over in search of the next record */
    uint64_t text_bytes;
    uint64_t bad_records, unknown_records;
    uint32_t first_unknown_type;
    uint32_t dropped; /* see dropped.h */
    uint64_t unjoined_chains;
    uint64_t misplaced_records; /* late because there was no room to wait for them */
} Trouble;

/* Adds the warnings to `status`. Their texts live in `storage`. */
void trouble_describe(const Trouble *trouble, PerfStatus *status, Arena *storage);
