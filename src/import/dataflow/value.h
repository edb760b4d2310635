/* What data flow knows of a register's contents, and the arithmetic on it. */
#pragma once

#include "import/dataflow/field.h"

typedef enum {
    VALUE_NUMBER,  /* also anything unknown */
    VALUE_POINTER, /* into a `type` */
    VALUE_FRAME,   /* into the stack, from the place that `symbol` stands for */
    VALUE_GLOBAL,  /* an address in the binary */
} ValueKind;

enum {
    FRAME_CFA = 0
};

/* The kind's origin, plus `offset`, plus some multiple of `stride`. */
typedef struct {
    Type *type;
    int64_t offset;
    uint32_t stride;
    /* Numbers that share a symbol are the same multiple of their strides, which lets x + 2x be
     * known as a multiple of 3. */
    uint32_t symbol;
    uint8_t kind;         /* ValueKind */
    bool anchored, alone; /* see Pointee */
} Value;

static inline Value value_unknown(void)
{
    return (Value){.stride = 1};
}

static inline Value value_exact(ValueKind kind, int64_t offset)
{
    return (Value){.offset = offset, .kind = (uint8_t)kind, .anchored = true};
}

static inline bool value_is_constant(Value value)
{
    return value.kind == VALUE_NUMBER && !value.stride;
}

/* Unknown if the pointee is. */
Value value_pointer(Pointee pointee);
Pointee value_pointee(Value pointer);

Value value_add(Value left, Value right);
Value value_subtract(Value left, Value right);
Value value_scale(Value value, int64_t factor);
Value value_multiply(Value left, Value right);
Value value_mask(Value value, Value mask);

/* What is left in a register of `size` bytes. */
Value value_narrow(Value value, unsigned size);

/* What holds for both. `looping` says that `later` comes from a later turn of a loop. */
Value value_join(Value earlier, Value later, bool looping);

bool value_equals(Value left, Value right);

/* Takes in what a variable's declaration says of a register. */
Value value_declare(Value flowed, Value declared);

/* Whether two declarations of one register name records that have nothing to do with each other. */
bool value_conflicts(Value one, Value other);
