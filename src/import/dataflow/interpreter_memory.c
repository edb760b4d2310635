#include "import/dataflow/interpreter_memory.h"

enum {
    LOWEST_FIXED_ADDRESS = 0x200000,
    POINTER_SIZE = 8
};

/* Memory, and the variable that it belongs to if that is known. */
typedef struct {
    Pointee place;
    const char *name;
} Object;

Value interpreter_read_register(const Interpreter *interpreter, InterpreterState *state,
                                Register number)
{
    if (!interpreter_is_general(number))
        return value_unknown();
    Value *value = &state->registers[number];
    if (value->kind == VALUE_NUMBER && value->stride && !value->symbol)
        value->symbol = interpreter->serial * GENERAL_REGISTER_LIMIT + (uint32_t)number + 1;
    return *value;
}

Value interpreter_immediate(const Interpreter *interpreter, int64_t number)
{
    bool is_address = interpreter->fixed_position && number >= LOWEST_FIXED_ADDRESS &&
                      binary_data_at(interpreter->binary, (uint64_t)number);
    return value_exact(is_address ? VALUE_GLOBAL : VALUE_NUMBER, number);
}

Value interpreter_address(const Interpreter *interpreter, InterpreterState *state,
                          const Operand *memory)
{
    if (memory->segment != SEGMENT_NONE)
        return value_unknown();
    if (memory->base == REGISTER_NONE && memory->index == REGISTER_NONE)
        return value_exact(VALUE_GLOBAL, memory->value);
    Value base = value_exact(VALUE_NUMBER, 0), index = base;
    if (memory->base != REGISTER_NONE)
        base = interpreter_read_register(interpreter, state, memory->base);
    if (memory->index != REGISTER_NONE)
        index = value_scale(interpreter_read_register(interpreter, state, memory->index),
                            memory->scale);
    return value_add(value_add(base, index), interpreter_immediate(interpreter, memory->value));
}

static bool frame_start(const Interpreter *interpreter, const InterpreterState *state,
                        const Variable *variable, Value *start)
{
    if (variable->base == interpreter->stack_pointer && interpreter->frame_unsettled)
        return false;
    *start =
        variable->base == BASE_CFA ? value_exact(VALUE_FRAME, 0) : state->registers[variable->base];
    start->offset += variable->offset;
    return start->kind == VALUE_FRAME && !start->stride;
}

static bool encloses(Pointee outer, Pointee inner)
{
    outer.offset -= inner.offset;
    outer.stride = 0;
    return type_equals(outer.type, inner.type) || field_holds(outer, inner.type);
}

/* A slot is shared by variables whose scopes may overlap, so all that claim it must agree. */
static Object frame_object(const Interpreter *interpreter, const InterpreterState *state,
                           Value address, uint64_t when)
{
    Object found = {0};
    for (size_t at = 0; at < interpreter->variable_count; at++) {
        const Variable *variable = interpreter->variables[at];
        Value start;
        if (variable->holding != HELD_IN_MEMORY || when < variable->range.low ||
            when >= variable->range.high || !frame_start(interpreter, state, variable, &start) ||
            start.symbol != address.symbol)
            continue;
        uint64_t within = (uint64_t)address.offset - (uint64_t)start.offset;
        if (within >= variable->part_size)
            continue;
        Pointee place = {variable->type, (int64_t)(variable->part_offset + within), address.stride,
                         address.anchored, true};
        if (found.name && encloses(found.place, place))
            continue;
        if (found.name && !encloses(place, found.place))
            return (Object){0};
        found = (Object){place, variable->name};
    }
    return found;
}

static Object object_at(const Interpreter *interpreter, const InterpreterState *state,
                        Value address, uint64_t when)
{
    GlobalVariable global;
    if (address.kind == VALUE_POINTER)
        return (Object){value_pointee(address), NULL};
    if (address.kind == VALUE_FRAME)
        return frame_object(interpreter, state, address, when);
    if (address.kind != VALUE_GLOBAL ||
        !inspector_global(interpreter->inspector, (uint64_t)address.offset, interpreter->is_hot,
                          &global))
        return (Object){0};
    int64_t within = (int64_t)((uint64_t)address.offset - global.address);
    return (Object){{global.type, within, address.stride, address.anchored, true}, global.name};
}

static Value spilled(const InterpreterState *state, Value address)
{
    for (uint32_t at = 0; address.kind == VALUE_FRAME && at < state->spill_count; at++) {
        const Spill *spill = &state->spills[at];
        if (spill->frame == address.symbol && spill->offset == address.offset && !address.stride)
            return spill->value;
    }
    return value_unknown();
}

Value interpreter_load(const Interpreter *interpreter, const InterpreterState *state, Value address)
{
    Object object = object_at(interpreter, state, address, interpreter->instruction->address);
    FieldMatch match;
    if (field_find(object.place, POINTER_SIZE, &match, NULL) && match.pointee.type)
        return value_declare(spilled(state, address), value_pointer(match.pointee));
    LinkTarget target;
    if (address.kind == VALUE_GLOBAL && !address.stride && !object.place.type &&
        binary_slot_target(interpreter->binary, (uint64_t)address.offset, &target) &&
        target.address && target.address <= INT64_MAX)
        return value_exact(VALUE_GLOBAL, (int64_t)target.address);
    return spilled(state, address);
}

static void forget_spills(InterpreterState *state, uint32_t frame, int64_t from, int64_t to)
{
    uint32_t kept = 0;
    for (uint32_t at = 0; at < state->spill_count; at++) {
        Spill spill = state->spills[at];
        if (spill.frame != frame || spill.offset >= to || spill.offset + POINTER_SIZE <= from)
            state->spills[kept++] = spill;
    }
    state->spill_count = kept;
}

void interpreter_store(InterpreterState *state, Value address, uint64_t size, Value value)
{
    if (address.kind != VALUE_FRAME || address.stride || address.offset < INT32_MIN / 2 ||
        address.offset > INT32_MAX / 2)
        return;
    forget_spills(state, address.symbol, address.offset, address.offset + (int64_t)size);
    if (value.kind != VALUE_NUMBER && size == POINTER_SIZE && state->spill_count < SPILL_SLOTS)
        state->spills[state->spill_count++] =
            (Spill){address.symbol, (int32_t)address.offset, value};
}

void interpreter_expose(InterpreterState *state, Value address)
{
    if (address.kind == VALUE_FRAME)
        forget_spills(state, address.symbol, address.offset, INT64_MAX);
}

bool interpreter_explain(const Interpreter *interpreter, InterpreterState *state, FieldMatch *match,
                         Buffer *path)
{
    const Instruction *instruction = interpreter->instruction;
    const Operand *memory = instruction_memory(instruction);
    /* A variable moves into a slot only once the store is done. */
    bool only_stores = memory->written && !memory->read;
    uint64_t when = instruction->address + (only_stores ? instruction->length : 0);
    Object object =
        object_at(interpreter, state, interpreter_address(interpreter, state, memory), when);
    size_t length = path->length;
    if (!field_find(object.place, MAX(memory->size, 1), match, path))
        return false;
    if (object.name && path->length == length && match->type->kind != TYPE_RECORD)
        buffer_format(path, "%s%s", object.name, object.place.type->kind == TYPE_ARRAY ? "[]" : "");
    return true;
}
