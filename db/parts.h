/* Loads a large table of numbers in parts, on several threads. */
#pragma once

#include "base/os/thread_pool.h"
#include "db/connection.h"

typedef struct Parts Parts;

/* Starts to replace the profile's rows, or returns NULL if the table is not of that kind. The
 * transaction must last until the pool is closed. */
Parts *parts_start(Connection *connection, const Table *table, Profile *profile, ThreadPool *pool);

/* Call it once the pool is closed. It frees them. After a gap in the ids or any damage it leaves
 * the table empty and returns false, for a slower reader to name the cause. */
bool parts_finish(Parts *parts);
