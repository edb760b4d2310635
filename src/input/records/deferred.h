/* User call chains that the kernel delivered after their samples, from when they are read until
 * their own turn in time order, by which all their samples have had theirs. */
#pragma once

#include "base/cursor.h"
#include "base/map.h"
#include "input/records/chunk.h"

typedef struct {
    uint32_t tid;
    uint64_t cookie;
    Cursor addresses;
    Chunk *chunk; /* NULL once removed */
} DeferredChain;

/* All zero is empty. */
typedef struct {
    VEC(DeferredChain) chains;
    Map numbers; /* index + 1 */
    size_t alive;
} DeferredChains;

/* Holds the chain's chunk. A second chain for one thread and cookie is ignored. */
void deferred_add(DeferredChains *chains, DeferredChain chain);

/* NULL if there is none. Valid until the next change. */
DeferredChain *deferred_find(const DeferredChains *chains, uint32_t tid, uint64_t cookie);

void deferred_remove(DeferredChains *chains, uint32_t tid, uint64_t cookie);
void deferred_free(DeferredChains *chains);
