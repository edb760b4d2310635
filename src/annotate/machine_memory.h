/* The machine's addresses, loads and stores. */
#pragma once

#include "annotate/machine.h"

static inline bool machine_is_general(int number)
{
    return number >= 0 && number < GENERAL_REGISTER_LIMIT;
}

/* Gives an unknown number a symbol, so that its copies and multiples can be recognised. */
Value machine_read_register(const Machine *machine, MachineState *state, Register number);

/* An immediate or a displacement, which may be the address of a variable. */
Value machine_immediate(const Machine *machine, int64_t number);

Value machine_address(const Machine *machine, MachineState *state, const Operand *memory);

/* The eight bytes at an address. */
Value machine_load(const Machine *machine, const MachineState *state, Value address);

void machine_store(MachineState *state, Value address, uint64_t size, Value value);

/* Forgets the spills that a callee could reach through `address`. */
void machine_expose(MachineState *state, Value address);
