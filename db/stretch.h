/* Sums over stretches of a long recording's samples, which spare a scan from reading those. */
#pragma once

#include "db/load.h"

typedef struct {
    uint64_t first_block, blocks; /* counted from 0 */
    uint32_t by_thread;
    uint64_t start, latest; /* see StretchSink */
    Blob sums;
} Stretch;

/* Writes table `stretch` if there are many samples, which must have been committed. A stretch comes
 * after those that it holds. */
MUST_USE Error *stretches_write(Connection *connection, const Profile *profile);

/* Passes on the largest stretches that the sink accepts, and sets `summed` for each of their
 * blocks.
 */
MUST_USE Error *stretches_read(Connection *connection, const Profile *profile, StretchSink sink,
                               bool *summed, size_t blocks);
