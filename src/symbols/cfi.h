/* A binary's call frame information, as rows of a few integers. Registers have the DWARF numbers
 * of the binary's architecture. */
#pragma once

#include "arch/architecture.h"
#include "base/compiler.h"

typedef struct Binary Binary;

enum {
    CFI_REGISTER_COUNT = 47,
};

/* One operation of a DWARF expression. */
typedef struct {
    uint64_t first, second; /* operands */
    uint8_t code;           /* DW_OP_* */
} CfiOperation;

/* How to get a value of the caller's. The CFA is its stack pointer before the call. */
typedef enum {
    CFI_UNDEFINED,     /* for the return address: this is the outermost frame */
    CFI_REGISTER,      /* register `base` plus `offset` */
    CFI_AT_CFA,        /* in memory at the CFA plus `offset` */
    CFI_EXPRESSION,    /* the result of `operations` */
    CFI_AT_EXPRESSION, /* in memory at that result */
} CfiRuleKind;

typedef struct {
    uint8_t kind;   /* CfiRuleKind */
    uint8_t target; /* the register that the rule restores */
    uint8_t base;
    uint8_t operation_count;
    int32_t offset;
    const CfiOperation *operations;
} CfiRule;

typedef struct {
    CfiRule cfa, return_address;
    const CfiRule *saved; /* the other registers that no longer hold the caller's value */
    uint8_t saved_count;
    bool signal_frame; /* the caller was interrupted: its address is no return address */
    bool is_in_eh_frame;
} CfiRow;

/* The row at an ELF address, from .eh_frame or else .debug_frame; NULL if there is none. For a
 * return address, ask for the byte before it. The row lives as long as the binary.
 * Safe from many threads, and cached, but takes a lock. */
const CfiRow *cfi_row(Binary *binary, uint64_t address);

/* The same from an .eh_frame that is in no file, and lies at `loaded_at`. It is not cached. */
const CfiRow *cfi_row_in(Binary *binary, Cursor eh_frame, uint64_t loaded_at, uint64_t address);

/* The architecture that its rows are for, which may be a narrow one, or NULL. */
const ArchitectureInfo *cfi_architecture(const Binary *binary);

/* The rule for a register, or NULL if it still holds the caller's value. */
const CfiRule *cfi_saved_rule(const CfiRow *row, unsigned number);

/* The code that the address's entry in .eh_frame covers, which bounds a function even in a stripped
 * binary. False without an entry, or in an unusual encoding. */
bool cfi_function_range(Binary *binary, uint64_t address, uint64_t *start, uint64_t *end);

/* What a Binary keeps for cfi_row. Making one reads nothing. */
typedef struct CfiTable CfiTable;
CfiTable *cfi_table_new(void);
void cfi_table_free(CfiTable *table);
