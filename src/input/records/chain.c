#include "input/records/chain.h"

#include "input/records/format.h"

static PerfMode mode_after(uint64_t marker)
{
    switch (marker) {
    case MARKER_HYPERVISOR:
        return PERF_MODE_HYPERVISOR;
    case MARKER_KERNEL:
        return PERF_MODE_KERNEL;
    case MARKER_USER:
    case MARKER_USER_DEFERRED:
        return PERF_MODE_USER;
    case MARKER_GUEST_KERNEL:
        return PERF_MODE_GUEST_KERNEL;
    case MARKER_GUEST_USER:
        return PERF_MODE_GUEST_USER;
    default:
        return PERF_MODE_UNKNOWN;
    }
}

static bool next_address(PerfChain *chain, PerfFrame *frame)
{
    while (chain->chain.left >= sizeof(uint64_t)) {
        uint64_t address = cursor_u64(&chain->chain);
        if (address >= PERF_FIRST_MARKER) {
            chain->mode = mode_after(address);
            chain->at_context_start = true;
            continue;
        }
        PerfFrameKind kind = chain->at_context_start ? PERF_FRAME_INSTRUCTION : PERF_FRAME_RETURN;
        *frame = (PerfFrame){address, chain->mode, kind};
        chain->at_context_start = false;
        return true;
    }
    return false;
}

static bool next_branch(PerfChain *chain, PerfFrame *frame)
{
    if (chain->branches.left < BRANCH_ENTRY_SIZE)
        return false;
    if (chain->mode != PERF_MODE_USER || chain->at_context_start) {
        /* The chain did not say where the user's code was; the last call's target is nearest. */
        chain->mode = PERF_MODE_USER;
        chain->at_context_start = false;
        *frame = (PerfFrame){word_at(chain->branches, sizeof(uint64_t)), PERF_MODE_USER,
                             PERF_FRAME_INSTRUCTION};
        return true;
    }
    Cursor entry = cursor_slice(&chain->branches, BRANCH_ENTRY_SIZE);
    *frame = (PerfFrame){cursor_u64(&entry), PERF_MODE_USER, PERF_FRAME_CALL};
    return true;
}

bool perf_chain_step(PerfChain *chain, PerfFrame *frame)
{
    while (!next_address(chain, frame)) {
        if (chain->deferred.left == 0)
            return next_branch(chain, frame);
        chain->chain = chain->deferred;
        chain->deferred.left = 0;
        chain->mode = PERF_MODE_USER;
        chain->at_context_start = true;
    }
    /* With the LBR, the user's callers in the chain come from frame pointers that may not exist. */
    if (chain->uses_branches && frame->mode == PERF_MODE_USER)
        chain->chain.left = chain->deferred.left = 0;
    return true;
}
