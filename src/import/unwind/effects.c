#include "import/unwind/effects.h"

enum {
    WORD = sizeof(uint64_t)
};

Effects effects_none(const ArchitectureInfo *architecture)
{
    Effects effects = {.architecture = architecture, .next_unknown = UNKNOWN_FIRST_MADE};
    for (uint32_t number = 0; number < GENERAL_REGISTER_LIMIT; number++)
        effects.registers[number].unknown = number;
    return effects;
}

void effects_free(Effects *effects)
{
    vec_free(&effects->slots);
}

static Term make_unknown(Effects *effects)
{
    return (Term){effects->next_unknown++, 0};
}

static Term plus(Term term, uint64_t offset)
{
    return (Term){term.unknown, term.offset + offset};
}

Term effects_load(Effects *effects, Term address)
{
    for (size_t at = effects->slots.count; at--;)
        if (term_equals(effects->slots.items[at].address, address))
            return effects->slots.items[at].value;
    Term value = make_unknown(effects);
    vec_push(&effects->slots, (Slot){address, value, true});
    return value;
}

const Slot *effects_origin(const Effects *effects, uint32_t unknown)
{
    VEC_EACH (slot, &effects->slots)
        if (slot->is_first && slot->value.unknown == unknown)
            return slot;
    return NULL;
}

static bool is_general(const Effects *effects, Register number)
{
    const ArchitectureInfo *info = effects->architecture;
    return number >= 0 && (number < info->general_registers || number == info->stack_pointer);
}

static Term address_of(Effects *effects, const Operand *memory)
{
    bool is_plain = is_general(effects, memory->base) && memory->index == REGISTER_NONE &&
                    memory->segment == SEGMENT_NONE;
    return is_plain ? plus(effects->registers[memory->base], (uint64_t)memory->value)
                    : make_unknown(effects);
}

static Term value_of(Effects *effects, const Operand *operand)
{
    if (operand->kind == OPERAND_IMMEDIATE)
        return (Term){UNKNOWN_ZERO, (uint64_t)operand->value};
    if (operand->kind == OPERAND_MEMORY && operand->size == WORD)
        return effects_load(effects, address_of(effects, operand));
    bool is_whole = operand->kind == OPERAND_REGISTER && is_general(effects, operand->reg) &&
                    operand->size == WORD && operand->scale == 1;
    return is_whole ? effects->registers[operand->reg] : make_unknown(effects);
}

/* What an instruction that computes its first operand puts there. */
static Term result_of(Effects *effects, const Instruction *instruction)
{
    const Operand *right = &instruction->operands[instruction->operand_count - 1],
                  *left = right - 1;
    Term term;
    switch (instruction->operation) {
    case OPERATION_MOVE:
        return value_of(effects, right);
    case OPERATION_LEA:
        return address_of(effects, right);
    case OPERATION_XOR:
        if (right->kind == OPERAND_REGISTER && right->reg == left->reg)
            return (Term){UNKNOWN_ZERO, 0};
        break;
    case OPERATION_ADD:
    case OPERATION_SUB:
        term = value_of(effects, right);
        if (term.unknown == UNKNOWN_ZERO)
            return plus(value_of(effects, left),
                        instruction->operation == OPERATION_ADD ? term.offset : -term.offset);
        break;
    default:
        break;
    }
    return make_unknown(effects);
}

/* The registers that one instruction gives a value that is known. */
typedef struct {
    RegisterSet set;
    Term values[GENERAL_REGISTER_LIMIT];
} Results;

static void assign(const Effects *effects, Results *results, Register number, Term value)
{
    if (is_general(effects, number)) {
        results->set |= 1U << number;
        results->values[number] = value;
    }
}

/* Loads and stores, of one word or of a pair. */
static void transfer(Effects *effects, const Instruction *instruction, const Operand *memory,
                     Results *results)
{
    Term address = address_of(effects, memory);
    bool is_words = memory->size == WORD * (instruction->operand_count - 1);
    for (uint32_t at = 0; at < instruction->operand_count; at++) {
        const Operand *data = &instruction->operands[at];
        if (data == memory)
            continue;
        if (instruction->operation == OPERATION_STORE) {
            Term value = is_words ? value_of(effects, data) : make_unknown(effects);
            vec_push(&effects->slots, (Slot){address, value, false});
        } else if (is_words) {
            assign(effects, results, data->reg, effects_load(effects, address));
        }
        address = plus(address, data->size);
    }
}

static void pop(Effects *effects, Term top, Register number, Results *results)
{
    assign(effects, results, effects->architecture->stack_pointer, plus(top, WORD));
    assign(effects, results, number, effects_load(effects, top));
}

static void compute(Effects *effects, const Instruction *instruction, Results *results)
{
    const ArchitectureInfo *info = effects->architecture;
    const Operand *first = instruction->operands, *memory = instruction_memory(instruction);
    Term top = effects->registers[info->stack_pointer];
    RegisterSet leaving = 1U << info->stack_pointer | 1U << info->frame_pointer;
    if (instruction->operation == OPERATION_PUSH) {
        Slot pushed = {plus(top, -(uint64_t)WORD), value_of(effects, first), false};
        vec_push(&effects->slots, pushed);
        assign(effects, results, info->stack_pointer, pushed.address);
    } else if (instruction->operation == OPERATION_POP) {
        pop(effects, top, first->reg, results);
    } else if (!instruction->operand_count && instruction->written == leaving) {
        pop(effects, effects->registers[info->frame_pointer], info->frame_pointer, results);
    } else if (memory && (instruction->operation == OPERATION_LOAD ||
                          instruction->operation == OPERATION_STORE)) {
        transfer(effects, instruction, memory, results);
    } else if (instruction->operand_count > 1 && first->kind == OPERAND_REGISTER &&
               first->written) {
        Term result = result_of(effects, instruction);
        if (first->size == WORD || (first->size == WORD / 2 && result.unknown == UNKNOWN_ZERO))
            assign(effects, results, first->reg, result);
    }
    if (memory && instruction->writeback && is_general(effects, memory->base))
        assign(effects, results, memory->base,
               plus(effects->registers[memory->base], (uint64_t)instruction->writeback));
}

void effects_add(Effects *effects, const Instruction *instruction)
{
    /* What capstone does not know is vector code and atomics, which leave frames alone. */
    if (!instruction->known || instruction->flow == FLOW_RETURN)
        return;
    Results results;
    results.set = 0;
    if (instruction->flow == FLOW_NEXT)
        compute(effects, instruction, &results);
    for (RegisterSet left = instruction->written | results.set; left; left &= left - 1) {
        int number = __builtin_ctz(left);
        effects->registers[number] =
            results.set >> number & 1 ? results.values[number] : make_unknown(effects);
    }
}
