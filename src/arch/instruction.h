/* Machine instructions of every architecture, whatever the host is. */
#pragma once

#include "arch/architecture.h"
#include "base/buffer.h"

/* Registers have the DWARF numbers of the code's architecture. A part of a register, such as
 * eax or w0, has the number of the whole. */
typedef int16_t Register;

enum {
    REGISTER_NONE = -1,
    REGISTER_OTHER = -2, /* flags, masks, segments, the zero register... */

    GENERAL_REGISTER_LIMIT = 32, /* general registers have smaller numbers */
};

/* Bit N stands for general register N. */
typedef uint32_t RegisterSet;

typedef enum {
    FLOW_NEXT,
    FLOW_CALL,
    FLOW_JUMP,
    FLOW_BRANCH, /* a conditional jump */
    FLOW_RETURN,
    FLOW_STOP, /* a trap: ud2, hlt, int3, brk */
} Flow;

/* Operands are in Intel's and Arm's order, whichever syntax the text has. */
typedef enum {
    OPERATION_OTHER,
    OPERATION_MOVE,  /* register 0 = register or immediate 1, perhaps extended */
    OPERATION_LOAD,  /* register 0 = memory, perhaps extended; ldp has two registers */
    OPERATION_STORE, /* memory = register or immediate; on aarch64 the memory operand is last */
    OPERATION_LEA,   /* register 0 = the address of memory operand 1 */
    OPERATION_ADD,   /* x86-64: 0 += 1. aarch64: 0 = 1 + 2 */
    OPERATION_SUB,
    OPERATION_ADRP, /* adrp and adr: register 0 = immediate 1, an address */
    OPERATION_PUSH,
    OPERATION_POP,
    OPERATION_NOP,        /* also endbr64, bti and other hints */
    OPERATION_SHIFT_LEFT, /* these four take their operands as add does; imul may have three */
    OPERATION_MULTIPLY,
    OPERATION_AND,
    OPERATION_XOR,
    OPERATION_MULTIPLY_ADD, /* aarch64: 0 = 1 * 2 + 3 */
    OPERATION_SELECT,       /* cmov: 0 = 0 or 1. csel: 0 = 1 or 2 */
} Operation;

/* Floating-point addition, subtraction, multiplication, division and square root. */
typedef enum {
    ARITHMETIC_NONE,
    ARITHMETIC_SCALAR,
    ARITHMETIC_VECTOR,
    ARITHMETIC_INTEGER_VECTOR, /* or, on several integers at once, also shifts and comparisons */
} Arithmetic;

typedef enum {
    OPERAND_OTHER,
    OPERAND_REGISTER,
    OPERAND_IMMEDIATE,
    OPERAND_MEMORY,
} OperandKind;

typedef enum {
    SEGMENT_NONE,
    SEGMENT_FS,
    SEGMENT_GS,
} Segment;

/* A memory operand's address is base + index * scale + value. One relative to the instruction
 * pointer is resolved: it has no base, and `value` is the address. */
typedef struct {
    int64_t value;        /* the immediate, with its shift applied, or the displacement */
    uint32_t scale;       /* of the index; of a register, its left shift as a factor (0: other) */
    Register reg;         /* OPERAND_REGISTER */
    Register base, index; /* OPERAND_MEMORY */
    uint16_t size;        /* bytes of the register, or that the access touches; 0 if unknown */
    OperandKind kind : 8; /* narrow, because instructions are kept and copied by the thousand */
    Segment segment : 8;
    bool read, written; /* both false for the memory operand of lea, nop and prefetch */
} Operand;

enum {
    INSTRUCTION_OPERANDS = 6
};

typedef struct Instruction {
    uint64_t address;
    uint32_t length;
    /* False if only the length and the flow are known. There are then no operands, and every
     * register counts as written. */
    bool known;
    Arithmetic arithmetic : 8;
    Flow flow;
    bool direct; /* a call, jump or branch that names its `target`; else see operand 0 */
    uint64_t target;
    Operation operation;
    Operand operands[INSTRUCTION_OPERANDS];
    uint32_t operand_count;
    /* aarch64 pre- and post-indexing: the base register grows by `writeback`. The memory operand
     * gives the address that is accessed in both cases. */
    int64_t writeback;
    RegisterSet written; /* implicit ones too; for a call, all that the callee may change */
} Instruction;

typedef enum {
    SYNTAX_ATT,
    SYNTAX_INTEL, /* aarch64 has one syntax, and ignores the choice */
} Syntax;

/* For one thread at a time. */
typedef struct Decoder Decoder;

/* NULL for an architecture that we cannot decode. */
Decoder *decoder_new(Architecture architecture);

/* Accepts NULL. */
void decoder_free(Decoder *decoder);

/* Decodes the first instruction of `size` > 0 bytes that lie at `address`. It always advances:
 * bytes that are no instruction give a short one that is not `known`. About a microsecond; see
 * arch/scan.h for a faster look at lengths and flow. */
void decoder_decode(Decoder *decoder, const uint8_t *bytes, size_t size, uint64_t address,
                    Instruction *instruction);

/* Appends the same instruction as "mnemonic operands", or as ".byte ..." if it is not known.
 * Returns its length. */
uint32_t decoder_text(Decoder *decoder, Syntax syntax, const uint8_t *bytes, size_t size,
                      uint64_t address, Buffer *text);

/* The instruction's first memory operand, or NULL. */
const Operand *instruction_memory(const Instruction *instruction);
