/* Finds the file behind a recorded module, and refuses any that is not the one that ran. */
#pragma once

#include "base/error.h"
#include "symbols/binary.h"
#include "symbols/find/request.h"

typedef struct BinaryFinder BinaryFinder;

/* Fails if a file or directory of `search` cannot be used. Copies what it needs. Debug info is
 * read with up to `jobs` threads. */
MUST_USE Error *finder_new(const BinarySearch *search, unsigned jobs, BinaryFinder **finder);

/* Keeps a live process's binary within reach of finder_open, whatever becomes of its path.
 * Thread-safe. */
void finder_hold(BinaryFinder *finder, const BinaryRequest *request);

/* Opens a module cheaply: symbols and debug info wait for their first use. Without a result,
 * `advice` says why and what to do, in unsafe text that the caller frees; else it is NULL.
 * Each call gives a new binary. Thread-safe. */
Binary *finder_open(BinaryFinder *finder, const BinaryRequest *request, char **advice);

/* Appends, sorted, the paths that held no file when a missing binary or debug file was looked
 * for. If one exists later, a new import may find more. They live as long as the finder.
 * No module may be opened meanwhile. */
void finder_missing_paths(BinaryFinder *finder, StringVec *paths);

/* Waits for prefetching to stop, and frees every binary. Accepts NULL. */
void finder_free(BinaryFinder *finder);
