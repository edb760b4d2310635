#include "input/records/deferred.h"

#include "input/records/bounds.h"

static uint64_t key_of(uint32_t tid, uint64_t cookie)
{
    return hash_mix(cookie) ^ tid;
}

static void append(DeferredChains *chains, DeferredChain chain)
{
    vec_push(&chains->chains, chain);
    map_put(&chains->numbers, key_of(chain.tid, chain.cookie), (uint32_t)chains->chains.count);
}

/* A Map cannot forget a key, so it is built again when most of its keys are dead. */
static void compact(DeferredChains *chains)
{
    size_t count = chains->chains.count;
    chains->chains.count = 0;
    map_free(&chains->numbers);
    for (size_t index = 0; index < count; index++)
        if (chains->chains.items[index].chunk)
            append(chains, chains->chains.items[index]);
}

void deferred_add(DeferredChains *chains, DeferredChain chain)
{
    enum {
        SLACK = 1024
    };
    if (chains->alive >= PERF_LIMIT_DEFERRED_CHAINS ||
        deferred_find(chains, chain.tid, chain.cookie))
        return;
    if (chains->chains.count > chains->alive + chains->alive / 2 + SLACK)
        compact(chains);
    chunk_hold(chain.chunk);
    append(chains, chain);
    chains->alive++;
}

DeferredChain *deferred_find(const DeferredChains *chains, uint32_t tid, uint64_t cookie)
{
    uint32_t number = map_get(&chains->numbers, key_of(tid, cookie));
    DeferredChain *chain = number ? &chains->chains.items[number - 1] : NULL;
    return chain && chain->chunk && chain->tid == tid && chain->cookie == cookie ? chain : NULL;
}

void deferred_remove(DeferredChains *chains, uint32_t tid, uint64_t cookie)
{
    DeferredChain *chain = deferred_find(chains, tid, cookie);
    if (!chain)
        return;
    chunk_drop(chain->chunk);
    chain->chunk = NULL;
    chains->alive--;
}

void deferred_free(DeferredChains *chains)
{
    VEC_EACH (chain, &chains->chains)
        chunk_drop(chain->chunk);
    vec_free(&chains->chains);
    map_free(&chains->numbers);
}
