#include "import/dataflow/blocks.h"

#include "base/bisect.h"

typedef struct {
    uint32_t step;
    uint64_t target;
} Jump;

typedef VEC(Jump) JumpVec;

const Step *blocks_step_at(const Blocks *blocks, uint64_t address)
{
    const Step *steps = blocks->steps.items;
    size_t found = BISECT(at, blocks->steps.count, steps[at].address < address);
    return found < blocks->steps.count && steps[found].address == address ? &steps[found] : NULL;
}

static bool ends_block(Flow flow)
{
    return flow != FLOW_NEXT && flow != FLOW_CALL;
}

/* Until blocks are numbered, a step's `block` says whether it starts one. */
static void sweep(Blocks *blocks, Architecture architecture, const uint8_t *bytes,
                  AddressRange range, const RangeVec *all, JumpVec *jumps)
{
    bool starts = true;
    for (uint64_t address = range.low; address < range.high;) {
        Scanned scanned = scan_instruction(architecture, bytes, range.high - address, address);
        uint32_t length = (uint32_t)MIN(scanned.length, range.high - address);
        bool is_jump = scanned.direct && scanned.flow != FLOW_CALL;
        bool is_slot = scanned.through_slot || scanned.landmark == LANDMARK_LOADS_SLOT;
        bool takes_address = scanned.landmark == LANDMARK_TAKES_ADDRESS &&
                             !architecture_info(architecture)->addresses_by_page;
        if (is_jump && ranges_overlap(all, (AddressRange){scanned.target, scanned.target + 1}))
            vec_push(jumps, (Jump){(uint32_t)blocks->steps.count, scanned.target});
        else if (scanned.direct || is_slot || takes_address)
            vec_push(&blocks->references, (Reference){address, scanned.target, is_slot});
        vec_push(&blocks->steps,
                 (Step){address, scanned.target, bytes, (uint8_t)length, (uint8_t)scanned.flow,
                        scanned.landmark == LANDMARK_PADDING, scanned.direct, starts});
        starts = ends_block(scanned.flow);
        address += length;
        bytes += length;
    }
}

static bool is_all_padding(const Blocks *blocks, const Block *block)
{
    for (uint32_t at = block->first; at < block->first + block->count; at++)
        if (!blocks->steps.items[at].padding)
            return false;
    return true;
}

static void number_blocks(Blocks *blocks)
{
    for (uint32_t at = 0; at < blocks->steps.count; at++) {
        Step *step = &blocks->steps.items[at];
        if (step->block) {
            bool entry = !at || step[-1].address + step[-1].length != step->address;
            vec_push(&blocks->blocks,
                     (Block){at, 0, NO_BLOCK, NO_BLOCK, NO_BLOCK, NO_BLOCK, .entry = entry});
        }
        vec_last(&blocks->blocks).count++;
        step->block = (uint32_t)blocks->blocks.count - 1;
    }
}

static void link_neighbours(Blocks *blocks)
{
    for (uint32_t at = 0; at + 1 < blocks->blocks.count; at++) {
        Block *block = &blocks->blocks.items[at];
        Flow flow = blocks->steps.items[block->first + block->count - 1].flow;
        bool reached = block->entry || block->fallen_into || block->first_jumper != NO_BLOCK;
        if ((!ends_block(flow) || flow == FLOW_BRANCH) && !block[1].entry &&
            (reached || !is_all_padding(blocks, block))) {
            block->next = at + 1;
            block[1].fallen_into = true;
        }
    }
}

void blocks_scan(Blocks *blocks, Binary *binary, RangeVec *ranges)
{
    AUTO_VEC JumpVec jumps = {0};
    blocks->steps.count = blocks->blocks.count = blocks->references.count = 0;
    VEC_EACH (range, ranges) {
        Blob code = binary_bytes(binary, range->low);
        range->high = range->low + MIN(range->high - range->low, code.size);
        sweep(blocks, binary_architecture(binary), code.bytes, *range, ranges, &jumps);
    }
    ranges_normalise(ranges);

    /* From here on a jump's target is a step, counted from 1. */
    VEC_EACH (jump, &jumps) {
        const Step *target = blocks_step_at(blocks, jump->target);
        jump->target = target ? (uint64_t)(target - blocks->steps.items) + 1 : 0;
        if (target)
            blocks->steps.items[jump->target - 1].block = true;
    }
    number_blocks(blocks);
    VEC_EACH (jump, &jumps) {
        if (!jump->target)
            continue;
        uint32_t from = blocks->steps.items[jump->step].block;
        uint32_t to = blocks->steps.items[jump->target - 1].block;
        blocks->blocks.items[from].jump = to;
        blocks->blocks.items[from].next_jumper = blocks->blocks.items[to].first_jumper;
        blocks->blocks.items[to].first_jumper = from;
        blocks->blocks.items[to].loop_head |= from >= to;
    }
    link_neighbours(blocks);
}

void blocks_free(Blocks *blocks)
{
    vec_free(&blocks->steps);
    vec_free(&blocks->blocks);
    vec_free(&blocks->references);
}
