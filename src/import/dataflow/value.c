#include "import/dataflow/value.h"

enum {
    DANGLING_LIMIT = 4096
}; /* null, and the addresses of Rust's empty vectors */

/* Offsets beyond this are of no object, and giving them up keeps sums from overflowing. */
static const int64_t OFFSET_LIMIT = (int64_t)1 << 48;

static uint64_t magnitude(int64_t number)
{
    return number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static bool is_sane(Value value)
{
    return value.offset > -OFFSET_LIMIT && value.offset < OFFSET_LIMIT;
}

static Value with_stride(Value value, uint64_t stride)
{
    if (stride > UINT32_MAX || !is_sane(value))
        return value_unknown();
    value.stride = (uint32_t)stride;
    /* An index such as i - 1 is still no less than 0. What is added to one is kept, because gcc
     * folds the offset of an array into its index. */
    if (value.kind == VALUE_NUMBER && stride && !value.anchored && value.offset < 0) {
        value.offset = (value.offset % (int64_t)stride + (int64_t)stride) % (int64_t)stride;
        value.symbol = 0;
    }
    return value;
}

Value value_pointer(Pointee pointee)
{
    if (!pointee.type)
        return value_unknown();
    Value value = {pointee.type, pointee.offset, .kind = VALUE_POINTER, .anchored = true,
                   .alone = pointee.alone};
    return with_stride(value, pointee.stride);
}

Pointee value_pointee(Value pointer)
{
    return (Pointee){pointer.type, pointer.offset, pointer.stride, pointer.anchored,
                     pointer.alone && !pointer.stride};
}

static bool share_symbol(Value left, Value right)
{
    return left.kind == VALUE_NUMBER && left.symbol && left.symbol == right.symbol;
}

Value value_add(Value left, Value right)
{
    if (left.kind == VALUE_NUMBER && right.kind != VALUE_NUMBER)
        return value_add(right, left);
    if (right.kind != VALUE_NUMBER || !is_sane(left) || !is_sane(right))
        return value_unknown();
    Value sum = left;
    sum.offset += right.offset;
    sum.anchored &= right.anchored;
    if (share_symbol(left, right))
        return with_stride(sum, (uint64_t)left.stride + right.stride);
    if (left.kind == VALUE_NUMBER && right.stride)
        sum.symbol = left.stride ? 0 : right.symbol;
    return with_stride(sum, common_divisor(left.stride, right.stride));
}

Value value_subtract(Value left, Value right)
{
    if (right.kind != VALUE_NUMBER || !is_sane(left) || !is_sane(right))
        return value_unknown();
    if (share_symbol(left, right) && left.stride > right.stride) {
        left.offset -= right.offset;
        left.anchored &= right.anchored;
        return with_stride(left, left.stride - right.stride);
    }
    return value_add(left, value_scale(right, -1));
}

Value value_scale(Value value, int64_t factor)
{
    uint64_t stride;
    if (factor == 1)
        return value;
    if (value.kind != VALUE_NUMBER)
        value = value_unknown();
    if (__builtin_mul_overflow(value.offset, factor, &value.offset) ||
        __builtin_mul_overflow((uint64_t)value.stride, magnitude(factor), &stride))
        return value_unknown();
    if (factor <= 0)
        value.symbol = 0;
    return with_stride(value, stride);
}

Value value_multiply(Value left, Value right)
{
    if (value_is_constant(right))
        return value_scale(left, right.offset);
    return value_is_constant(left) ? value_scale(right, left.offset) : value_unknown();
}

Value value_mask(Value value, Value mask)
{
    if (!value_is_constant(mask) || !mask.offset || value.kind != VALUE_NUMBER)
        return value_unknown();
    uint64_t bits = (uint64_t)mask.offset;
    return with_stride(value_unknown(), bits & (0 - bits));
}

Value value_narrow(Value value, unsigned size)
{
    if (size >= sizeof(uint64_t))
        return value;
    if (size < sizeof(uint32_t) || value.kind == VALUE_POINTER || value.kind == VALUE_FRAME)
        return value_unknown();
    /* A 32-bit index is signed in all but name. */
    if (value.kind == VALUE_NUMBER && value.offset > INT32_MAX && value.offset <= UINT32_MAX)
        value.offset -= (int64_t)UINT32_MAX + 1;
    return value;
}

static bool is_dangling(Value value)
{
    return value_is_constant(value) && value.offset >= 0 && value.offset < DANGLING_LIMIT;
}

/* Whether `inner`'s object is a part of `outer`'s, with both as one register's value. */
static bool contains(Value outer, Value inner)
{
    Pointee start = value_pointee(outer);
    start.offset -= inner.offset;
    return field_holds(start, inner.type);
}

static Value join_unlike_pointers(Value earlier, Value later)
{
    if (!earlier.stride && !later.stride && contains(earlier, later))
        return later;
    return !earlier.stride && !later.stride && contains(later, earlier) ? earlier : value_unknown();
}

Value value_join(Value earlier, Value later, bool looping)
{
    if (value_equals(earlier, later))
        return earlier;
    if (earlier.kind == VALUE_POINTER && is_dangling(later))
        return earlier;
    if (later.kind == VALUE_POINTER && is_dangling(earlier))
        return later;
    if (earlier.kind != later.kind || !is_sane(earlier) || !is_sane(later) ||
        (earlier.kind == VALUE_FRAME && earlier.symbol != later.symbol))
        return value_unknown();
    if (earlier.kind == VALUE_POINTER && !type_equals(earlier.type, later.type))
        return join_unlike_pointers(earlier, later);

    /* A loop is described from its first turn. Alternatives are from the lower, so that a choice
     * between two arrays has a stride too long for either. */
    Value joined = looping || earlier.offset <= later.offset ? earlier : later;
    joined.anchored = earlier.anchored && later.anchored;
    joined.alone = earlier.alone || later.alone;
    if (joined.kind == VALUE_NUMBER)
        joined.symbol = 0;
    uint64_t stride = common_divisor(earlier.stride, later.stride);
    return with_stride(joined, common_divisor(stride, magnitude(earlier.offset - later.offset)));
}

bool value_equals(Value left, Value right)
{
    return left.kind == right.kind && left.type == right.type && left.offset == right.offset &&
           left.stride == right.stride && left.symbol == right.symbol &&
           left.anchored == right.anchored && left.alone == right.alone;
}

Value value_declare(Value flowed, Value declared)
{
    if (flowed.kind == VALUE_NUMBER)
        return declared;
    if (field_is_untyped(declared.type))
        return flowed;
    if (flowed.kind != VALUE_POINTER)
        return declared.type->kind == TYPE_RECORD ? declared : flowed;
    if (type_equals(flowed.type, declared.type)) {
        declared.alone &= flowed.alone;
        /* Both point at a whole element, so any distance between them shows an array. */
        uint64_t distance = magnitude(flowed.offset - declared.offset);
        uint64_t stride = common_divisor(common_divisor(flowed.stride, declared.stride), distance);
        return stride % declared.type->size == 0 ? with_stride(declared, stride) : declared;
    }
    return contains(flowed, declared) ? flowed : declared;
}

bool value_conflicts(Value one, Value other)
{
    return one.kind == VALUE_POINTER && one.type->kind == TYPE_RECORD &&
           other.type->kind == TYPE_RECORD && !type_equals(one.type, other.type) &&
           !contains(one, other) && !contains(other, one);
}
