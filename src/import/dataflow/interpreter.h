/* One function run on types instead of data: what each instruction does to what is known of the
 * registers and the stack. */
#pragma once

#include "arch/instruction.h"
#include "import/dataflow/value.h"
#include "symbols/inspector.h"

enum {
    SPILL_SLOTS = 12
};

/* A pointer that was stored in the stack. */
typedef struct {
    uint32_t frame; /* as Value.symbol */
    int32_t offset;
    Value value;
} Spill;

typedef struct {
    Value registers[GENERAL_REGISTER_LIMIT];
    Spill spills[SPILL_SLOTS];
    uint32_t spill_count;
} InterpreterState;

/* What surrounds the instruction that is being run. */
typedef struct {
    Binary *binary;
    Inspector *inspector;
    Register stack_pointer, frame_pointer, result_register;
    bool is_hot;         /* the function deserves a look at global variables and callees */
    bool fixed_position; /* a plain number can be an address */

    const Variable *const *variables; /* all that matter in the instruction's block */
    size_t variable_count;
    const Instruction *instruction;
    uint32_t serial; /* of the instruction within the function */
    /* In a prologue or an epilogue, places that are given from the stack pointer are off. */
    bool frame_unsettled;
} Interpreter;

Interpreter interpreter_new(Binary *binary, Inspector *inspector);

void interpreter_forget(InterpreterState *state);

/* Widens `state` to hold for `other` too. Returns whether it changed. */
bool interpreter_join(InterpreterState *state, const InterpreterState *other, bool looping);

/* Takes in the variables that hold before the instruction. It looks only at those that start there
 * or are in `changed` registers. */
void interpreter_declare(const Interpreter *interpreter, InterpreterState *state,
                         RegisterSet changed);

void interpreter_run(const Interpreter *interpreter, InterpreterState *state);

/* What the instruction's memory operand touches, before it runs. Appends the field's path. */
bool interpreter_explain(const Interpreter *interpreter, InterpreterState *state, FieldMatch *match,
                         Buffer *path);
