#include "import/dataflow/interpreter.h"

#include "import/dataflow/interpreter_memory.h"
#include "symbols/cfi.h"

enum {
    WORD = 8,
};

static RegisterSet bit_of(int number)
{
    return interpreter_is_general(number) ? (RegisterSet)1 << number : 0;
}

Interpreter interpreter_new(Binary *binary, Inspector *inspector)
{
    const ArchitectureInfo *info = architecture_info(binary_architecture(binary));
    return (Interpreter){binary,
                         inspector,
                         info->stack_pointer,
                         info->frame_pointer,
                         info->result_register,
                         .fixed_position = !binary_bytes(binary, 0).size};
}

void interpreter_forget(InterpreterState *state)
{
    for (size_t at = 0; at < GENERAL_REGISTER_LIMIT; at++)
        state->registers[at] = value_unknown();
    state->spill_count = 0;
}

static bool join_value(Value *value, Value other, bool looping)
{
    if (value_equals(*value, other))
        return false;
    Value before = *value;
    *value = value_join(before, other, looping);
    return !value_equals(before, *value);
}

bool interpreter_join(InterpreterState *state, const InterpreterState *other, bool looping)
{
    bool changed = false;
    for (size_t at = 0; at < GENERAL_REGISTER_LIMIT; at++)
        changed |= join_value(&state->registers[at], other->registers[at], looping);
    uint32_t kept = 0;
    for (uint32_t at = 0; at < state->spill_count; at++) {
        Spill spill = state->spills[at];
        Value same = value_unknown();
        for (const Spill *twin = other->spills; twin < other->spills + other->spill_count; twin++)
            if (twin->frame == spill.frame && twin->offset == spill.offset)
                same = twin->value;
        changed |= join_value(&spill.value, same, looping);
        if (spill.value.kind != VALUE_NUMBER)
            state->spills[kept++] = spill;
    }
    state->spill_count = kept;
    return changed;
}

/* What a variable's place says of its base register. */
static Value declared_by(const Variable *variable, Value flowed)
{
    if (variable->holding == HELD_IN_MEMORY) {
        bool usable = variable->type->kind == TYPE_RECORD && flowed.kind != VALUE_FRAME &&
                      variable->part_size == variable->type->size;
        return value_pointer(
            (Pointee){usable ? variable->type : NULL, .offset = -variable->offset});
    }
    FieldMatch match;
    Pointee part = {variable->type, (int64_t)variable->part_offset, .alone = true};
    if (!field_find(part, WORD, &match, NULL))
        return value_unknown();
    match.pointee.offset = -variable->offset;
    return value_pointer(match.pointee);
}

static bool is_frame_register(const Interpreter *interpreter, const InterpreterState *state,
                              int number)
{
    return number == BASE_CFA || number == interpreter->stack_pointer ||
           (number == interpreter->frame_pointer && state->registers[number].kind == VALUE_FRAME);
}

void interpreter_declare(const Interpreter *interpreter, InterpreterState *state,
                         RegisterSet changed)
{
    uint64_t address = interpreter->instruction->address;
    for (size_t at = 0; at < interpreter->variable_count; at++) {
        const Variable *variable = interpreter->variables[at];
        if (variable->range.low == address)
            changed |= bit_of(variable->base);
    }
    Value agreed[GENERAL_REGISTER_LIMIT];
    RegisterSet declared = 0, disputed = 0;
    for (size_t at = 0; changed && at < interpreter->variable_count; at++) {
        const Variable *variable = interpreter->variables[at];
        int number = variable->base;
        if (address < variable->range.low || address >= variable->range.high ||
            is_frame_register(interpreter, state, number) || !(changed & bit_of(number)))
            continue;
        Value value = declared_by(variable, state->registers[number]);
        if (value.kind != VALUE_POINTER)
            continue;
        if (!(declared & bit_of(number)))
            agreed[number] = value;
        else if (value_conflicts(agreed[number], value))
            disputed |= bit_of(number);
        else if (agreed[number].type->kind != TYPE_RECORD || value.type->kind == TYPE_RECORD)
            agreed[number] = value_declare(agreed[number], value);
        declared |= bit_of(number);
    }
    for (int number = 0; declared && number < GENERAL_REGISTER_LIMIT; number++) {
        Value *value = &state->registers[number];
        if (declared & bit_of(number))
            *value =
                disputed & bit_of(number) ? value_unknown() : value_declare(*value, agreed[number]);
    }
}

static Value operand_value(const Interpreter *interpreter, InterpreterState *state, uint32_t index)
{
    if (index >= interpreter->instruction->operand_count)
        return value_unknown();
    const Operand *operand = &interpreter->instruction->operands[index];
    if (operand->kind == OPERAND_IMMEDIATE)
        return interpreter_immediate(interpreter, operand->value);
    if (operand->kind == OPERAND_MEMORY && operand->size == WORD)
        return interpreter_load(interpreter, state,
                                interpreter_address(interpreter, state, operand));
    if (operand->kind != OPERAND_REGISTER || !operand->scale)
        return value_unknown();
    Value value =
        value_narrow(interpreter_read_register(interpreter, state, operand->reg), operand->size);
    return value_scale(value, operand->scale);
}

static Value arithmetic(const Interpreter *interpreter, InterpreterState *state)
{
    const Instruction *instruction = interpreter->instruction;
    uint32_t first = instruction->operand_count > 2;
    Value left = operand_value(interpreter, state, first);
    Value right = operand_value(interpreter, state, first + 1);
    const Operand *sources = &instruction->operands[first];
    switch (instruction->operation) {
    case OPERATION_ADD:
        return value_add(left, right);
    case OPERATION_SUB:
        return value_subtract(left, right);
    case OPERATION_MULTIPLY:
        return value_multiply(left, right);
    case OPERATION_MULTIPLY_ADD:
        return value_add(value_multiply(left, right), operand_value(interpreter, state, first + 2));
    case OPERATION_SHIFT_LEFT:
        if (value_is_constant(right) && right.offset >= 0 && right.offset < 32)
            return value_scale(left, (int64_t)1 << right.offset);
        return value_unknown();
    case OPERATION_AND:
        return value_mask(left, right);
    case OPERATION_XOR:
        if (sources[1].kind == OPERAND_REGISTER && sources[0].reg == sources[1].reg &&
            sources[1].scale == 1)
            return value_exact(VALUE_NUMBER, 0);
        return value_unknown();
    case OPERATION_SELECT:
        return value_join(left, right, false);
    default:
        return value_unknown();
    }
}

/* The new value of operand `index`, a register. */
static Value result(const Interpreter *interpreter, InterpreterState *state, uint32_t index)
{
    const Instruction *instruction = interpreter->instruction;
    const Operand *memory = instruction_memory(instruction);
    switch (instruction->operation) {
    case OPERATION_MOVE:
        return operand_value(interpreter, state, 1);
    case OPERATION_LOAD:
        if (!memory || memory->size != WORD * (memory - instruction->operands))
            return value_unknown();
        Value address = interpreter_address(interpreter, state, memory);
        return interpreter_load(interpreter, state,
                                value_add(address, value_exact(VALUE_NUMBER, WORD * index)));
    case OPERATION_LEA:
        return memory ? interpreter_address(interpreter, state, memory) : value_unknown();
    case OPERATION_ADRP:
        return value_exact(VALUE_GLOBAL, instruction->operands[1].value);
    case OPERATION_OTHER:
    case OPERATION_POP:
        return value_unknown();
    default:
        return arithmetic(interpreter, state);
    }
}

static void run_store(const Interpreter *interpreter, InterpreterState *state,
                      const Operand *memory)
{
    const Instruction *instruction = interpreter->instruction;
    Value address = interpreter_address(interpreter, state, memory);
    interpreter_store(state, address, memory->size, value_unknown());
    if (instruction->operation != OPERATION_STORE || address.kind != VALUE_FRAME ||
        memory->size != WORD * (instruction->operand_count - 1))
        return;
    for (uint32_t at = 0; at < instruction->operand_count; at++) {
        if (&instruction->operands[at] == memory)
            continue;
        interpreter_store(state, address, WORD, operand_value(interpreter, state, at));
        address = value_add(address, value_exact(VALUE_NUMBER, WORD));
    }
}

static Value stack_pointer_after(const Interpreter *interpreter, InterpreterState *state)
{
    Operation operation = interpreter->instruction->operation;
    int64_t step = operation == OPERATION_PUSH ? -WORD : operation == OPERATION_POP ? WORD : 0;
    Value moved =
        value_add(state->registers[interpreter->stack_pointer], value_exact(VALUE_NUMBER, step));
    if (operation == OPERATION_PUSH)
        interpreter_store(state, moved, WORD, value_unknown());
    return moved;
}

static Value returned_by(const Interpreter *interpreter)
{
    const Instruction *call = interpreter->instruction;
    Type *type = call->direct && interpreter->is_hot
                     ? inspector_returned(interpreter->inspector, call->target)
                     : NULL;
    if (!type || type->kind != TYPE_POINTER || field_is_untyped(type_target(type)))
        return value_unknown();
    return value_pointer((Pointee){.type = type_target(type)});
}

void interpreter_run(const Interpreter *interpreter, InterpreterState *state)
{
    const Instruction *instruction = interpreter->instruction;
    const Operand *memory = instruction_memory(instruction);
    struct {
        Register number;
        Value value;
    } writes[5];
    size_t count = 0;

    uint32_t destinations = instruction->operation == OPERATION_LOAD ? 2 : 1;
    for (uint32_t at = 0; at < MIN(destinations, instruction->operand_count); at++) {
        const Operand *operand = &instruction->operands[at];
        if (operand->kind == OPERAND_REGISTER && operand->written &&
            interpreter_is_general(operand->reg)) {
            writes[count].number = operand->reg;
            writes[count++].value = value_narrow(result(interpreter, state, at), operand->size);
        }
    }
    if (memory && memory->written)
        run_store(interpreter, state, memory);
    if (memory && instruction->writeback && interpreter_is_general(memory->base)) {
        writes[count].number = memory->base;
        writes[count++].value = value_add(state->registers[memory->base],
                                          value_exact(VALUE_NUMBER, instruction->writeback));
    }
    if (instruction->flow == FLOW_CALL || instruction->operation == OPERATION_PUSH ||
        instruction->operation == OPERATION_POP) {
        writes[count].number = interpreter->stack_pointer;
        writes[count++].value = stack_pointer_after(interpreter, state);
    }
    if (instruction->flow == FLOW_CALL && instruction->known) {
        writes[count].number = interpreter->result_register;
        writes[count++].value = returned_by(interpreter);
    }
    for (RegisterSet left = instruction->written; left; left &= left - 1) {
        int number = __builtin_ctz(left);
        if (instruction->flow == FLOW_CALL && number != interpreter->stack_pointer)
            interpreter_expose(state, state->registers[number]);
        state->registers[number] = value_unknown();
    }
    for (size_t at = 0; at < count; at++)
        state->registers[writes[at].number] = writes[at].value;
}
