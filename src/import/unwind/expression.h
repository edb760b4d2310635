/* The DWARF expressions that occur in call frame information. Private to this folder. */
#pragma once

#include "import/unwind/unwind.h"

/* Reads a word of the dump. On failure, sets unwinder->needed if a larger dump would hold it. */
static inline bool unwind_read(Unwinder *unwinder, uint64_t address, uint64_t *value)
{
    enum {
        LARGEST_STACK = 1 << 28
    };
    uint64_t offset = address - unwinder->dump_start;
    if (offset >= LARGEST_STACK)
        return false;
    if (offset + sizeof *value > unwinder->dump_size) {
        unwinder->needed = offset + sizeof *value;
        return false;
    }
    *value = little_u64(unwinder->dump + offset);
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
