#include "import/dataflow/decoding.h"

#include <string.h>

enum {
    MOST_KEPT = 1 << 14,
    TARGET_SIZE = 4
};

/* 0 for an instruction that is too long to be its own key. */
static uint64_t key_of(const Step *step)
{
    uint64_t key = 0;
    if (step->length >= sizeof key)
        return 0;
    /* In an instruction that is longer than its target, the target comes last. */
    size_t ignored = step->direct && step->length > TARGET_SIZE ? TARGET_SIZE : 0;
    memcpy(&key, step->bytes, step->length - ignored);
    ((uint8_t *)&key)[sizeof key - 1] = step->length;
    return key;
}

static bool depends_on_address(const Instruction *instruction)
{
    const Operand *memory = instruction_memory(instruction);
    return instruction->operation == OPERATION_ADRP ||
           (memory && memory->base == REGISTER_NONE && memory->index == REGISTER_NONE);
}

void decoding_get(Decoding *decoding, const Step *step, Instruction *instruction)
{
    uint64_t key = key_of(step);
    uint32_t number = map_get(&decoding->numbers, key);
    if (number) {
        *instruction = decoding->instructions.items[number - 1];
        instruction->address = step->address;
        instruction->target = step->direct ? step->target : 0;
        return;
    }
    decoder_decode(decoding->decoder, step->bytes, step->length, step->address, instruction);
    if (key && decoding->instructions.count < MOST_KEPT &&
        (step->direct || !depends_on_address(instruction))) {
        vec_push(&decoding->instructions, *instruction);
        map_put(&decoding->numbers, key, (uint32_t)decoding->instructions.count);
    }
}

void decoding_free(Decoding *decoding)
{
    decoder_free(decoding->decoder);
    map_free(&decoding->numbers);
    vec_free(&decoding->instructions);
}
