/* The DWARF expressions that occur in call frame information. Private to this folder. */
#pragma once

#include "import/unwind/unwind.h"

/* From the DWARF standard, section 7.7.1. */
enum {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08,
    OP_CONSTS = 0x11,
    OP_DUP = 0x12,
    OP_DROP = 0x13,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_OR = 0x21,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_SHR = 0x25,
    OP_EQ = 0x29,
    OP_GE = 0x2a,
    OP_GT = 0x2b,
    OP_LE = 0x2c,
    OP_LT = 0x2d,
    OP_NE = 0x2e,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    OP_BREGX = 0x92,
    OP_CALL_FRAME_CFA = 0x9c,
};

/* Reads a word of the dump. On failure, sets unwinder->needed if a larger dump would hold it. */
static inline bool unwind_read(Unwinder *unwinder, uint64_t address, uint64_t *value)
{
    enum {
        LARGEST_STACK = 1 << 28
    };
    uint64_t offset = address - unwinder->dump_start;
    if (offset >= LARGEST_STACK)
        return false;
    size_t size = unwinder->architecture->word_size;
    if (offset + size > unwinder->dump_size) {
        unwinder->needed = offset + size;
        return false;
    }
    *value = size == sizeof *value ? little_u64(unwinder->dump + offset)
                                   : little_u32(unwinder->dump + offset);
    return true;
}

static inline bool unwind_register(const Unwinder *unwinder, uint64_t number, uint64_t *value)
{
    if (number >= CFI_REGISTER_COUNT || !(unwinder->registers.known >> number & 1))
        return false;
    *value = unwinder->registers.values[number];
    return true;
}

bool unwind_evaluate(Unwinder *unwinder, const CfiRule *rule, uint64_t cfa, uint64_t *result);
