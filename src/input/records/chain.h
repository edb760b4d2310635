/* The frames that the kernel or the processor recorded for a sample, leaf first: the call chain
 * without its markers, then its deferred part or the LBR call stack. Safe on any thread. */
#pragma once

#include "input/records/record.h"

typedef enum {
    PERF_FRAME_INSTRUCTION, /* the first address of the kernel's part or the user's */
    PERF_FRAME_RETURN,
    PERF_FRAME_CALL, /* from the LBR: the address of the call instruction itself */
} PerfFrameKind;

typedef struct {
    uint64_t address;
    PerfMode mode;
    PerfFrameKind kind;
} PerfFrame;

typedef struct {
    Cursor chain, deferred, branches;
    PerfMode mode;
    bool at_context_start;
    bool uses_branches;
} PerfChain;

/* Addresses from here up mark a change of context. */
#define PERF_FIRST_MARKER ((uint64_t)-4095)

static inline PerfChain perf_chain(const PerfRecord *record)
{
    const PerfSample *sample = &record->sample;
    bool uses_branches = sample->branches.left > 0 && sample->layout->has_lbr_stack;
    return (PerfChain){.chain = sample->chain,
                       .deferred = sample->deferred,
                       .branches = uses_branches ? sample->branches : (Cursor){0},
                       .mode = record->mode,
                       .at_context_start = true,
                       .uses_branches = uses_branches};
}

/* perf_chain_next for all but the commonest case. */
bool perf_chain_step(PerfChain *chain, PerfFrame *frame);

/* Returns false after the last frame. A sample without a chain has none: use its `ip`. */
static inline bool perf_chain_next(PerfChain *chain, PerfFrame *frame)
{
    if (chain->chain.left >= sizeof(uint64_t) && !chain->at_context_start &&
        !chain->uses_branches) {
        Cursor rest = chain->chain;
        uint64_t address = cursor_u64(&rest);
        if (address < PERF_FIRST_MARKER) {
            chain->chain = rest;
            *frame = (PerfFrame){address, chain->mode, PERF_FRAME_RETURN};
            return true;
        }
    }
    return perf_chain_step(chain, frame);
}
