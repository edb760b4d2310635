#include "import/unwind/expression.h"

typedef struct {
    uint64_t values[16];
    size_t depth;
} Operands;

static bool push(Operands *operands, uint64_t value)
{
    if (operands->depth == COUNT_OF(operands->values))
        return false;
    operands->values[operands->depth++] = value;
    return true;
}

static bool pop(Operands *operands, uint64_t *value)
{
    if (!operands->depth)
        return false;
    *value = operands->values[--operands->depth];
    return true;
}

static bool combine(Operands *operands, uint8_t code)
{
    uint64_t right, left;
    if (!pop(operands, &right) || !pop(operands, &left))
        return false;
    int order = COMPARE((int64_t)left, (int64_t)right);
    switch (code) {
    case OP_AND:
        return push(operands, left & right);
    case OP_OR:
        return push(operands, left | right);
    case OP_MINUS:
        return push(operands, left - right);
    case OP_PLUS:
        return push(operands, left + right);
    case OP_MUL:
        return push(operands, left * right);
    case OP_SHL:
        return push(operands, right < 64 ? left << right : 0);
    case OP_SHR:
        return push(operands, right < 64 ? left >> right : 0);
    case OP_EQ:
    case OP_NE:
        return push(operands, (order == 0) == (code == OP_EQ));
    case OP_LT:
    case OP_GE:
        return push(operands, (order < 0) == (code == OP_LT));
    case OP_GT:
    case OP_LE:
        return push(operands, (order > 0) == (code == OP_GT));
    default:
        return false;
    }
}

static bool perform(Unwinder *unwinder, Operands *operands, const CfiOperation *operation,
                    uint64_t cfa)
{
    uint8_t code = operation->code;
    uint64_t value;
    if (code >= OP_LIT0 && code <= OP_LIT31)
        return push(operands, code - OP_LIT0);
    if (code >= OP_CONST1U && code <= OP_CONSTS)
        return push(operands, operation->first);
    if (code >= OP_BREG0 && code <= OP_BREG31)
        return unwind_register(unwinder, code - OP_BREG0, &value) &&
               push(operands, value + operation->first);
    switch (code) {
    case OP_BREGX:
        return unwind_register(unwinder, operation->first, &value) &&
               push(operands, value + operation->second);
    case OP_CALL_FRAME_CFA:
        return push(operands, cfa);
    case OP_DEREF:
        return pop(operands, &value) && unwind_read(unwinder, value, &value) &&
               push(operands, value);
    case OP_DUP:
        return operands->depth && push(operands, operands->values[operands->depth - 1]);
    case OP_DROP:
        return pop(operands, &value);
    case OP_PLUS_UCONST:
        return pop(operands, &value) && push(operands, value + operation->first);
    default:
        return combine(operands, code);
    }
}

bool unwind_evaluate(Unwinder *unwinder, const CfiRule *rule, uint64_t cfa, uint64_t *result)
{
    Operands operands = {0};
    for (size_t at = 0; at < rule->operation_count; at++)
        if (!perform(unwinder, &operands, &rule->operations[at], cfa))
            return false;
    return pop(&operands, result);
}
