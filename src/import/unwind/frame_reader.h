/* Reads from a function's instructions the row that its missing CFI would have given. The way from
 * an address to a return shows how the frame is taken down; where there is none, the way from the
 * function's entry shows how it was built. A row that was read can be wrong, so what it finds is a
 * return address only if a call comes before it. */
#pragma once

#include "arch/instruction.h"
#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"
#include "symbols/cfi.h"

/* For one thread at a time. All zero is a new one. */
typedef struct {
    Decoder *decoders[ARCHITECTURE_COUNT];
    Arena rows;
    /* Instructions that were decoded before, as ways through one function have most in common. */
    struct DecodedInstruction *decoded;
} FrameReader;

/* NULL if the code does not tell. The row lives as long as the reader. Its return address is
 * undefined in code that has given up its caller, as a thread's entry point does. */
const CfiRow *frame_reader_row(FrameReader *reader, Binary *binary, uint64_t address,
                               bool is_return_address);

/* How far the frame pointer lies above the stack pointer at a call or a system call, by the way
 * from the function's entry. False if that is not fixed, or the function sets no frame pointer. */
bool frame_reader_frame_size(FrameReader *reader, Binary *binary, uint64_t address, uint64_t *size);

/* Whether a return can be reached from the address. */
bool frame_reader_returns(Binary *binary, uint64_t address);

void frame_reader_free(FrameReader *reader);
