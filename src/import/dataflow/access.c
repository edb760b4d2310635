#include "import/dataflow/access.h"

/* Appends the step if it touches memory. */
static void consider(const Blocks *blocks, Decoding *decoding, uint32_t index, uint64_t heat,
                     AccessVec *accesses)
{
    const Step *step = &blocks->steps.items[index];
    if (step->padding || step->direct)
        return;
    Instruction instruction;
    decoding_get(decoding, step, &instruction);
    const Operand *memory = instruction_memory(&instruction);
    if (memory && (memory->read || memory->written))
        vec_push(accesses, (Access){index, .is_indexed = memory->index != REGISTER_NONE,
                                    .heat = heat, .field = ""});
}

/* Whether a sample at this step can be taken to come from the one before it. Where a jump also
 * leads here, that needs a sign that the other way is in use, and at the top of a loop the jump is
 * the likely way. */
static bool follows_from_previous(const Blocks *blocks, const Step *step, const Step *last_sampled)
{
    const Block *block = &blocks->blocks.items[step->block];
    if (step != &blocks->steps.items[block->first])
        return step[-1].flow == FLOW_NEXT;
    return block->fallen_into && step[-1].flow == FLOW_NEXT && !block->loop_head && last_sampled &&
           last_sampled->block == step[-1].block;
}

void accesses_choose(const Blocks *blocks, Decoding *decoding, const HitVec *hits,
                     AccessVec *accesses)
{
    const Step *last_sampled = NULL;
    VEC_EACH (hit, hits) {
        const Step *step = hit->self ? blocks_step_at(blocks, hit->address) : NULL;
        if (!step)
            continue;
        uint32_t index = (uint32_t)(step - blocks->steps.items);
        if (follows_from_previous(blocks, step, last_sampled)) {
            if (last_sampled != step - 1)
                consider(blocks, decoding, index - 1, 0, accesses);
            if (accesses->count && vec_last(accesses).step == index - 1) {
                vec_last(accesses).skid = step[-1].length;
                vec_last(accesses).heat += hit->self;
            }
        }
        consider(blocks, decoding, index, hit->self, accesses);
        last_sampled = step;
    }
}
