/* The interpreter's addresses, loads and stores. */
#pragma once

#include "import/dataflow/interpreter.h"

static inline bool interpreter_is_general(int number)
{
    return number >= 0 && number < GENERAL_REGISTER_LIMIT;
}

/* Gives an unknown number a symbol, so that its copies and multiples can be recognised. */
Value interpreter_read_register(const Interpreter *interpreter, InterpreterState *state,
                                Register number);

/* An immediate or a displacement, which may be the address of a variable. */
Value interpreter_immediate(const Interpreter *interpreter, int64_t number);

Value interpreter_address(const Interpreter *interpreter, InterpreterState *state,
                          const Operand *memory);

/* The eight bytes at an address. */
Value interpreter_load(const Interpreter *interpreter, const InterpreterState *state,
                       Value address);

void interpreter_store(InterpreterState *state, Value address, uint64_t size, Value value);

/* Forgets the spills that a callee could reach through `address`. */
void interpreter_expose(InterpreterState *state, Value address);
