#include "annotate/access.h"

static bool touches_memory(Decoding *decoding, const Step *step)
{
    if (step->padding || step->direct)
        return false;
    Instruction instruction;
    decoding_get(decoding, step, &instruction);
    const Operand *memory = instruction_memory(&instruction);
    return memory && (memory->read || memory->written);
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
            if (last_sampled != step - 1 && touches_memory(decoding, step - 1))
                vec_push(accesses, (Access){.step = index - 1, .field = ""});
            if (accesses->count && vec_last(accesses).step == index - 1) {
                vec_last(accesses).skid = step[-1].length;
                vec_last(accesses).heat += hit->self;
            }
        }
        if (touches_memory(decoding, step))
            vec_push(accesses, (Access){.step = index, .heat = hit->self, .field = ""});
        last_sampled = step;
    }
}
