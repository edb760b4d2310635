/* The entries of a sample's branch stack. */
#pragma once

#include "input/records/format.h"

typedef struct {
    uint64_t from, to;
    bool is_mispredicted, is_predicted; /* neither, if the processor does not say */
    bool has_details;                   /* its cycles, its type and so on */
} BranchEntry;

/* Passes over empty entries, with which the hardware fills up a stack. */
static inline bool branch_entry_next(Cursor *entries, BranchEntry *entry)
{
    /* A big-endian compiler fills bit fields from the top. */
    bool is_big_endian = entries->swap != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    uint64_t missed = is_big_endian ? 1ULL << 63 : 1, predicted = is_big_endian ? 1ULL << 62 : 2;
    while (entries->left >= BRANCH_ENTRY_SIZE) {
        uint64_t from = cursor_u64(entries), to = cursor_u64(entries), flags = cursor_u64(entries);
        if (from || to) {
            *entry = (BranchEntry){from, to, flags & missed, flags & predicted,
                                   flags & ~(missed | predicted)};
            return true;
        }
    }
    return false;
}
