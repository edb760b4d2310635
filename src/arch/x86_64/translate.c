#include "arch/x86_64/translate.h"

#include <stdatomic.h>
#include <string.h>

enum {
    RAX = 1 << 0,
    RDX = 1 << 1,
    RCX = 1 << 2,
    RSI = 1 << 4,
    RDI = 1 << 5,
    RBP = 1 << 6,
    RSP = 1 << 7,
    R8_TO_R11 = 0xf << 8,
    R11 = 1 << 11,
    CALLER_SAVED = RAX | RDX | RCX | RSI | RDI | R8_TO_R11,
};

static const OperationRow operations[] = {
    {OPERATION_MOVE, "mov movabs movzx movsx movsxd movap* movup* movdq* movd movq movss movsd "
                     "movnt* vmovap* vmovup* vmovdq* vmovd vmovq vmovss vmovsd vmovnt* "},
    {OPERATION_LEA, "lea "},
    {OPERATION_ADD, "add "},
    {OPERATION_SUB, "sub "},
    {OPERATION_PUSH, "push "},
    {OPERATION_POP, "pop "},
    {OPERATION_NOP, "nop endbr* pause "},
    {OPERATION_SHIFT_LEFT, "shl sal "},
    {OPERATION_MULTIPLY, "imul "},
    {OPERATION_AND, "and "},
    {OPERATION_XOR, "xor "},
    {OPERATION_SELECT, "cmov* "},
    {OPERATION_OTHER, NULL},
};

static const char touches_nothing[] = "lea nop prefetch* clflush* clwb ";
static const char keeps_first[] = "cmp test bt push call j* loop* ret* div idiv mul ucomis* comis* "
                                  "vucomis* vcomis* ptest vptest vtestp* kortest* ktest* cmpsb "
                                  "cmpsw cmpsq scas* ldmxcsr vldmxcsr xrstor* out* pcmpestr* "
                                  "pcmpistr* vpcmpestr* vpcmpistr* ";
static const char overwrites_first[] = "mov* v* kmov* lea set* pop popcnt lzcnt tzcnt stos* lods* "
                                       "pextr* pmov* extractps stmxcsr xsave* ";
static const char x87_stores[] = "fst* fist* fnst* fbstp fnsave fxsave* ";

static Register register_number(unsigned name)
{
    static const uint16_t classic[][5] = {
        {X86_REG_RAX, X86_REG_EAX, X86_REG_AX, X86_REG_AL, X86_REG_AH},
        {X86_REG_RDX, X86_REG_EDX, X86_REG_DX, X86_REG_DL, X86_REG_DH},
        {X86_REG_RCX, X86_REG_ECX, X86_REG_CX, X86_REG_CL, X86_REG_CH},
        {X86_REG_RBX, X86_REG_EBX, X86_REG_BX, X86_REG_BL, X86_REG_BH},
        {X86_REG_RSI, X86_REG_ESI, X86_REG_SI, X86_REG_SIL},
        {X86_REG_RDI, X86_REG_EDI, X86_REG_DI, X86_REG_DIL},
        {X86_REG_RBP, X86_REG_EBP, X86_REG_BP, X86_REG_BPL},
        {X86_REG_RSP, X86_REG_ESP, X86_REG_SP, X86_REG_SPL},
    };
    static const uint16_t numbered[] = {X86_REG_R8, X86_REG_R8D, X86_REG_R8W, X86_REG_R8B};
    static const uint16_t vectors[] = {X86_REG_XMM0, X86_REG_YMM0, X86_REG_ZMM0};

    if (name == X86_REG_INVALID || name == X86_REG_RIZ || name == X86_REG_EIZ)
        return REGISTER_NONE;
    for (size_t row = 0; row < COUNT_OF(classic); row++)
        for (size_t width = 0; width < COUNT_OF(classic[0]); width++)
            if (classic[row][width] == name)
                return (Register)row;
    for (size_t width = 0; width < COUNT_OF(numbered); width++)
        if (name - numbered[width] < 8)
            return (Register)(8 + name - numbered[width]);
    for (size_t width = 0; width < COUNT_OF(vectors); width++) {
        unsigned index = name - vectors[width];
        if (index < 32)
            return (Register)(index < 16 ? 17 + index : 67 + index - 16);
    }
    return REGISTER_OTHER;
}

static Operand translate_operand(const cs_x86_op *source, uint64_t next_address)
{
    Operand operand = {.reg = REGISTER_NONE,
                       .base = REGISTER_NONE,
                       .index = REGISTER_NONE,
                       .scale = 1,
                       .size = source->size,
                       .read = true};
    if (source->type == X86_OP_REG) {
        operand.kind = OPERAND_REGISTER;
        operand.reg = register_number(source->reg);
    } else if (source->type == X86_OP_IMM) {
        operand.kind = OPERAND_IMMEDIATE;
        operand.value = source->imm;
    } else if (source->type == X86_OP_MEM) {
        operand.kind = OPERAND_MEMORY;
        operand.value = source->mem.disp;
        if (source->mem.base == X86_REG_RIP)
            operand.value = (int64_t)(next_address + source->mem.disp);
        else
            operand.base = register_number(source->mem.base);
        operand.index = register_number(source->mem.index);
        operand.scale = (uint32_t)source->mem.scale;
        operand.segment = source->mem.segment == X86_REG_FS   ? SEGMENT_FS
                          : source->mem.segment == X86_REG_GS ? SEGMENT_GS
                                                              : SEGMENT_NONE;
    }
    return operand;
}

/* What a mnemonic says. It is small enough to be read and written atomically. */
typedef struct {
    uint16_t also_written; /* registers that capstone leaves out */
    uint8_t operation : 6, arithmetic : 2;
    uint8_t is_known : 1, keeps_first : 1, reads_first : 1, writes_second : 1, touches_nothing : 1;
} Traits;

static uint16_t also_written_by(const char *name)
{
    if (mnemonic_in(name, "syscall "))
        return RAX | RCX | R11;
    if (mnemonic_in(name, "cmpxchg8b cmpxchg16b "))
        return RAX | RDX;
    if (mnemonic_in(name, "cmpxchg xlatb int "))
        return RAX;
    if (mnemonic_in(name, "leave enter "))
        return RBP | RSP;
    return mnemonic_in(name, "push pop ") ? RSP : 0;
}

static Arithmetic arithmetic_of(const char *name)
{
    if (mnemonic_in(name + (*name == 'v'),
                    "padd* psub* pmul* pmadd* psad* pmin* pmax* pavg* psll* psrl* psra* pcmp* "))
        return ARITHMETIC_INTEGER_VECTOR;
    if (!mnemonic_in(name + (*name == 'v'), "add* sub* mul* div* sqrt* fmadd* fmsub* fnm* "))
        return ARITHMETIC_NONE;
    const char *suffix = name + strlen(name) - 2;
    return mnemonic_in(suffix, "ss sd ")   ? ARITHMETIC_SCALAR
           : mnemonic_in(suffix, "ps pd ") ? ARITHMETIC_VECTOR
                                           : ARITHMETIC_NONE;
}

static Traits traits_named(const char *name)
{
    bool is_x87 = name[0] == 'f';
    return (Traits){
        .also_written = also_written_by(name),
        .operation = operation_of(operations, name) & 0x3f,
        .arithmetic = arithmetic_of(name) & 3,
        .is_known = true,
        .keeps_first = mnemonic_in(name, keeps_first) || (is_x87 && !mnemonic_in(name, x87_stores)),
        .reads_first = !is_x87 && !mnemonic_in(name, overwrites_first),
        .writes_second = mnemonic_in(name, "xchg xadd mulx "),
        .touches_nothing = mnemonic_in(name, touches_nothing),
    };
}

static Traits traits_of(csh handle, unsigned id)
{
    static _Atomic Traits known[X86_INS_ENDING];
    bool is_listed = id < COUNT_OF(known);
    Traits traits = {0};
    if (is_listed)
        traits = atomic_load(&known[id]);
    if (!traits.is_known) {
        const char *name = cs_insn_name(handle, id);
        traits = traits_named(name ? name : "");
        if (is_listed)
            atomic_store(&known[id], traits);
    }
    return traits;
}

static void decide_access(Traits traits, Instruction *instruction)
{
    Operand *first = &instruction->operands[0], *second = &instruction->operands[1];
    bool is_multiply = instruction->operation == OPERATION_MULTIPLY;
    first->written = first->kind != OPERAND_IMMEDIATE && !traits.keeps_first &&
                     !(is_multiply && instruction->operand_count == 1);
    if (first->written)
        first->read = traits.reads_first && !(is_multiply && instruction->operand_count == 3);
    second->written = traits.writes_second;
    if (traits.touches_nothing) {
        Operand *untouched = instruction->operation == OPERATION_LEA ? second : first;
        untouched->read = untouched->written = false;
    }
}

static Operation refine(const Instruction *instruction)
{
    if (instruction->operation == OPERATION_MULTIPLY && instruction->operand_count == 1)
        return OPERATION_OTHER;
    if (instruction->operation != OPERATION_MOVE)
        return instruction->operation;
    bool stores = instruction->operands[0].kind == OPERAND_MEMORY;
    bool loads = instruction->operands[1].kind == OPERAND_MEMORY;
    if (instruction->operand_count != 2 || (loads && stores))
        return OPERATION_OTHER;
    return stores ? OPERATION_STORE : loads ? OPERATION_LOAD : OPERATION_MOVE;
}

/* Vector registers from 17 on are below GENERAL_REGISTER_LIMIT too. */
static RegisterSet general_bit(Register number)
{
    return register_bit(number) & 0xffff;
}

static RegisterSet implicitly_written(Traits traits, const cs_detail *detail)
{
    RegisterSet written = traits.also_written;
    for (unsigned at = 0; at < detail->regs_write_count; at++)
        written |= general_bit(register_number(detail->regs_write[at]));
    return written;
}

void x86_64_translate(csh handle, const cs_insn *source, Instruction *instruction)
{
    const cs_x86 *details = &source->detail->x86;
    Traits traits = traits_of(handle, source->id);
    instruction->operand_count = MIN(details->op_count, INSTRUCTION_OPERANDS);
    for (uint32_t at = 0; at < instruction->operand_count; at++)
        instruction->operands[at] =
            translate_operand(&details->operands[at], instruction->address + instruction->length);
    instruction->operation = (Operation)traits.operation;
    instruction->arithmetic = (Arithmetic)traits.arithmetic;
    if (instruction->operand_count)
        decide_access(traits, instruction);
    instruction->operation = refine(instruction);

    instruction->written = implicitly_written(traits, source->detail);
    if (instruction->flow == FLOW_CALL)
        instruction->written = CALLER_SAVED;
    for (uint32_t at = 0; at < instruction->operand_count; at++)
        if (instruction->operands[at].written)
            instruction->written |= general_bit(instruction->operands[at].reg);
}
