/* Inflated debug sections, kept on disk for the next import. An entry appears whole or not at all
 * and is checked before each use, so imports may share the cache and any file may be deleted.
 * A cache that cannot be used is no error: it only makes imports slower. */
#pragma once

#include "base/error.h"
#include "profile/rows.h"

typedef struct {
    char *directory; /* NULL when the cache is off */
    uint64_t limit;  /* bytes */
} SectionCache;

/* Reads STACKVIEW_CACHE_SIZE, and touches no file. */
MUST_USE Error *section_cache_open(SectionCache *cache);
void section_cache_close(SectionCache *cache);

/* Whether an entry of this size is worth keeping, and fits. */
bool section_cache_wants(const SectionCache *cache, size_t size);

/* Maps an entry over the anonymous pages at `place`. On failure they are blank and writable. */
bool section_cache_map(const SectionCache *cache, const char *key, void *place, size_t size);

/* Adds an entry, and deletes the least recently used ones to make room. */
void section_cache_store(const SectionCache *cache, const char *key, Blob bytes);
