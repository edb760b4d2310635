/* One function run on types instead of data: what each instruction does to what is known of the
 * registers and the stack. */
#pragma once

#include "annotate/value.h"
#include "arch/instruction.h"
#include "binary/variable.h"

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
} MachineState;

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
} Machine;

Machine machine_new(Binary *binary, Inspector *inspector);

void machine_forget(MachineState *state);

/* Widens `state` to hold for `other` too. Returns whether it changed. */
bool machine_join(MachineState *state, const MachineState *other, bool looping);

/* Takes in the variables that hold before the instruction. It looks only at those that start there
 * or are in `changed` registers. */
void machine_declare(const Machine *machine, MachineState *state, RegisterSet changed);

void machine_run(const Machine *machine, MachineState *state);

/* What the instruction's memory operand touches, before it runs. Appends the field's path. */
bool machine_explain(const Machine *machine, MachineState *state, FieldMatch *match, Buffer *path);
