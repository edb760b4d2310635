#include "import/tally/data_source.h"

enum {
    OPERATION_IS_LOAD = 1 << 1,
    OPERATION_IS_STORE = 1 << 2,
    LEVEL_HIT = 1 << 6,
    LEVEL_MISSED = 1 << 7,
    FIRST_LEVEL_BIT = 8,
    SNOOP_HIT_MODIFIED = 1 << 23,
    LOCKED = 1 << 25,

    NUMBER_SHIFT = 33,
    REMOTE_SHIFT = 37,
    SNOOP_FROM_PEER_SHIFT = 39,
    HOPS_SHIFT = 43,
    HOPS_WITHIN_NODE = 1,
};

/* Newer kernels number the level, and older ones set a bit. */
static MemoryLevel named_level(uint64_t source)
{
    static const uint8_t numbered[16] = {
        [1] = MEMORY_L1,     [2] = MEMORY_L2,           [3] = MEMORY_L3,
        [4] = MEMORY_OTHER,  [5] = MEMORY_FILL_BUFFER,  [6] = MEMORY_OTHER,
        [7] = MEMORY_L1,     [8] = MEMORY_OTHER,        [9] = MEMORY_OTHER,
        [10] = MEMORY_OTHER, [12] = MEMORY_FILL_BUFFER, [13] = MEMORY_RAM,
        [14] = MEMORY_OTHER};
    static const uint8_t flagged[] = {
        MEMORY_L1,     MEMORY_FILL_BUFFER, MEMORY_L2,     MEMORY_L3,    MEMORY_RAM,  MEMORY_REMOTE,
        MEMORY_REMOTE, MEMORY_REMOTE,      MEMORY_REMOTE, MEMORY_OTHER, MEMORY_OTHER};
    MemoryLevel level = numbered[source >> NUMBER_SHIFT & 15];
    for (size_t at = COUNT_OF(flagged); !level && at--;)
        if (source >> (FIRST_LEVEL_BIT + at) & 1)
            level = flagged[at];
    return level;
}

MemoryLevel data_source_level(uint64_t source)
{
    MemoryLevel level = named_level(source);
    if (source & OPERATION_IS_STORE && !(source & OPERATION_IS_LOAD))
        return MEMORY_STORE;
    if (!level && !(source & OPERATION_IS_LOAD))
        return MEMORY_NONE;
    if (source >> REMOTE_SHIFT & 1 || level == MEMORY_REMOTE)
        return (source >> HOPS_SHIFT & 7) == HOPS_WITHIN_NODE ? MEMORY_OTHER_CORE : MEMORY_REMOTE;
    if (source & SNOOP_HIT_MODIFIED || source >> SNOOP_FROM_PEER_SHIFT & 1)
        return MEMORY_OTHER_CORE;
    return !level || (source & LEVEL_MISSED && !(source & LEVEL_HIT)) ? MEMORY_UNKNOWN : level;
}

bool data_source_writes(uint64_t source)
{
    return source & (OPERATION_IS_STORE | LOCKED);
}
