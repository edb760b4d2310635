/* From capstone's account of an instruction to ours. An architecture's `translate` fills in the
 * operation, the operands and the registers written; the instruction already has its address,
 * length and flow. Capstone 4 is often wrong about which operands are read and written, so
 * mnemonics decide. */
#pragma once

#include "arch/instruction.h"

#define CAPSTONE_AARCH64_COMPAT_HEADER /* Capstone 6 renames ARM64 to AARCH64 */
#include <capstone.h>

/* Whether the mnemonic is in a list of words that each end in a space. A word that ends in "*"
 * stands for all that start so. */
bool mnemonic_in(const char *mnemonic, const char *list);

typedef struct {
    Operation operation;
    const char *mnemonics; /* as for mnemonic_in; NULL ends a table */
} OperationRow;

Operation operation_of(const OperationRow *table, const char *mnemonic);

static inline RegisterSet register_bit(Register number)
{
    return number >= 0 && number < GENERAL_REGISTER_LIMIT ? 1U << number : 0;
}
