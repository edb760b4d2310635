#include "arch/aarch64/translate.h"

#include <string.h>

enum {
    FIRST_VECTOR = 64,
    CALLER_SAVED = 0x7ffff | 1 << 30, /* x0 to x18, and the link register */
};

static const OperationRow operations[] = {
    {OPERATION_MOVE, "mov movz movn sxtb sxth sxtw uxtb uxth "},
    {OPERATION_LOAD, "ldr* ldur* ldp* ldnp ldar* ldapr* ldxr* ldaxr* ldxp ldaxp "},
    {OPERATION_STORE, "str* stur* stp stnp stlr* "},
    {OPERATION_ADD, "add adds "},
    {OPERATION_SUB, "sub subs "},
    {OPERATION_ADRP, "adrp adr "},
    {OPERATION_NOP, "nop hint yield bti paciasp autiasp "},
    {OPERATION_SHIFT_LEFT, "lsl "},
    {OPERATION_MULTIPLY, "mul umull smull "},
    {OPERATION_AND, "and ands "},
    {OPERATION_XOR, "eor "},
    {OPERATION_MULTIPLY_ADD, "madd umaddl smaddl "},
    {OPERATION_SELECT, "csel "},
    {OPERATION_OTHER, NULL},
};

static const char writes_no_register[] = "cmp cmn tst ccmp ccmn fcmp* fccmp* prf* msr dc ic ";
static const char exclusive_stores[] = "stxr* stlxr* stxp stlxp ";
static const char atomics[] = "ldadd* ldclr* ldeor* ldset* ldsm* ldum* swp* cas* ";

static Register register_number(unsigned name, uint16_t *size)
{
    static const struct {
        uint16_t first, count, size;
        Register number;
    } banks[] = {
        {ARM64_REG_X0, 29, 8, 0},
        {ARM64_REG_X29, 1, 8, 29},
        {ARM64_REG_X30, 1, 8, 30},
        {ARM64_REG_SP, 1, 8, 31},
        {ARM64_REG_W0, 31, 4, 0},
        {ARM64_REG_WSP, 1, 4, 31},
        {ARM64_REG_XZR, 1, 8, REGISTER_OTHER},
        {ARM64_REG_WZR, 1, 4, REGISTER_OTHER},
        {ARM64_REG_B0, 32, 1, FIRST_VECTOR},
        {ARM64_REG_H0, 32, 2, FIRST_VECTOR},
        {ARM64_REG_S0, 32, 4, FIRST_VECTOR},
        {ARM64_REG_D0, 32, 8, FIRST_VECTOR},
        {ARM64_REG_Q0, 32, 16, FIRST_VECTOR},
#if CS_API_MAJOR < 6 /* later, they are the Q registers */
        {ARM64_REG_V0, 32, 16, FIRST_VECTOR},
#endif
    };
    for (size_t bank = 0; bank < COUNT_OF(banks); bank++) {
        if (name - banks[bank].first < banks[bank].count) {
            *size = banks[bank].size;
            return (Register)(banks[bank].number + (int)(name - banks[bank].first));
        }
    }
    return name == ARM64_REG_INVALID ? REGISTER_NONE : REGISTER_OTHER;
}

static Operand translate_operand(const cs_arm64_op *source)
{
    Operand operand = {
        .reg = REGISTER_NONE, .base = REGISTER_NONE, .index = REGISTER_NONE, .read = true};
    unsigned type = source->type, shift_type = source->shift.type;
    unsigned shift = shift_type == ARM64_SFT_LSL ? source->shift.value & 63 : 0;
    bool is_factor = shift_type == ARM64_SFT_LSL || shift_type == ARM64_SFT_INVALID;
    operand.scale = is_factor && shift < 32 ? 1U << shift : 0;
    uint16_t ignored;
    if (type == ARM64_OP_REG) {
        operand.kind = OPERAND_REGISTER;
        operand.reg = register_number(source->reg, &operand.size);
    } else if (type == ARM64_OP_IMM) {
        operand.kind = OPERAND_IMMEDIATE;
        operand.value = (int64_t)((uint64_t)source->imm << shift);
    } else if (type == ARM64_OP_MEM) {
        operand.kind = OPERAND_MEMORY;
        operand.base = register_number(source->mem.base, &ignored);
        operand.index = register_number(source->mem.index, &ignored);
        operand.value = source->mem.disp;
    }
    return operand;
}

/* The bytes that `registers` operands, of which `data` is the last, move to or from memory. */
static uint16_t access_size(const char *name, const Operand *data, uint32_t registers)
{
    if (name[2] >= '1' && name[2] <= '4')
        return 0; /* ld1 to st4: it depends on the lanes */
    size_t length = strlen(name);
    char last = name[length - 1];
    uint16_t each = last == 'b' ? 1 : last == 'h' ? 2 : last == 'w' ? 4 : data->size;
    return (uint16_t)(each * registers);
}

static void describe_access(const cs_insn *source, uint32_t memory_at, Instruction *instruction)
{
    const char *name = source->mnemonic;
    Operand *operands = instruction->operands, *memory = &operands[memory_at];
    bool is_atomic = mnemonic_in(name, atomics), loads = mnemonic_in(name, "ld* ") && !is_atomic;
    bool is_exclusive = mnemonic_in(name, exclusive_stores);
    memory->read = loads || is_atomic;
    memory->written = mnemonic_in(name, "st* ") || is_atomic;
    if (memory_at && (memory->read || memory->written))
        memory->size =
            access_size(name, &operands[memory_at - 1], is_atomic ? 1 : memory_at - is_exclusive);
    for (uint32_t at = 0; at < memory_at; at++) {
        operands[at].written = loads || is_atomic || (is_exclusive && at == 0);
        operands[at].read = !operands[at].written || is_atomic;
    }

    bool post_indexed = strstr(source->op_str, "], ") != NULL;
    if (!post_indexed && !strstr(source->op_str, "]!"))
        return;
    instruction->written |= register_bit(memory->base);
    instruction->writeback = memory->value;
    if (post_indexed) {
        memory->value = 0;
        if (memory_at + 1 < instruction->operand_count)
            instruction->writeback = operands[memory_at + 1].value;
        instruction->operand_count = memory_at + 1;
    }
}

void aarch64_translate(csh handle, const cs_insn *source, Instruction *instruction)
{
    (void)handle;
    const cs_arm64 *details = &source->detail->arm64;
    const char *name = source->mnemonic;
    Operand *operands = instruction->operands;
    instruction->operand_count = MIN(details->op_count, INSTRUCTION_OPERANDS);
    for (uint32_t at = 0; at < instruction->operand_count; at++)
        operands[at] = translate_operand(&details->operands[at]);
    instruction->operation = operation_of(operations, name);
    if (*name == 'f' &&
        mnemonic_in(name, "fadd fsub fmul fdiv fsqrt fmadd fmsub fnmadd fnmsub fmla fmls "))
        instruction->arithmetic =
            strchr("vz", source->op_str[0]) ? ARITHMETIC_VECTOR : ARITHMETIC_SCALAR;
    else if ((source->op_str[0] == 'v' || source->op_str[0] == 'z') &&
             mnemonic_in(name, "add* sub* mul ml* sad* uad* smla* umla* smin* umin* smax* umax* "
                               "shl sshr ushr cm* "))
        instruction->arithmetic = ARITHMETIC_INTEGER_VECTOR;
    if (instruction->operation == OPERATION_LOAD && operands[1].kind == OPERAND_IMMEDIATE)
        operands[1].kind = OPERAND_MEMORY; /* a literal */
    if (strcmp(name, "movn") == 0)
        operands[1].value =
            operands[0].size == 4 ? (uint32_t)~operands[1].value : ~operands[1].value;

    const Operand *memory = instruction_memory(instruction);
    if (memory) {
        describe_access(source, (uint32_t)(memory - operands), instruction);
    } else if (instruction->flow == FLOW_NEXT && operands[0].kind == OPERAND_REGISTER &&
               !mnemonic_in(name, writes_no_register)) {
        operands[0].written = true;
        operands[0].read = mnemonic_in(name, "movk bfi bfxil bfm ");
    }
    for (uint32_t at = 0; at < instruction->operand_count; at++)
        if (operands[at].written)
            instruction->written |= register_bit(operands[at].reg);
    if (instruction->flow == FLOW_CALL)
        instruction->written = CALLER_SAVED;
    else if (strcmp(name, "svc") == 0)
        instruction->written |= 1;
}
