#include "text/slice.h"

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

const char *slice_find(Slice slice, const char *text)
{
    size_t length = strlen(text);
    while (slice_length(slice) >= length) {
        const char *first = memchr(slice.start, text[0], slice_length(slice) - length + 1);
        if (!first || memcmp(first, text, length) == 0)
            return first;
        slice.start = first + 1;
    }
    return NULL;
}

Slice slice_split(Slice *slice, const char *separator)
{
    const char *found = slice_find(*slice, separator);
    Slice before = {slice->start, found ? found : slice->end};
    slice->start = found ? found + strlen(separator) : slice->end;
    return before;
}

Slice slice_trim(Slice slice)
{
    while (slice.start < slice.end && is_blank(*slice.start))
        slice.start++;
    while (slice.start < slice.end && is_blank(slice.end[-1]))
        slice.end--;
    return slice;
}

Slice slice_take_word(Slice *slice)
{
    while (slice->start < slice->end && is_blank(*slice->start))
        slice->start++;
    const char *start = slice->start;
    while (slice->start < slice->end && !is_blank(*slice->start))
        slice->start++;
    return (Slice){start, slice->start};
}

Slice slice_take_last_word(Slice *slice)
{
    while (slice->start < slice->end && is_blank(slice->end[-1]))
        slice->end--;
    const char *end = slice->end;
    while (slice->start < slice->end && !is_blank(slice->end[-1]))
        slice->end--;
    return (Slice){slice->end, end};
}

bool slice_to_decimal(Slice slice, uint64_t *value)
{
    *value = 0;
    for (const char *at = slice.start; at < slice.end; at++)
        if (!is_digit(*at) || __builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *at - '0', value))
            return false;
    return !slice_is_empty(slice);
}

bool slice_to_hex(Slice slice, uint64_t *value)
{
    *value = 0;
    for (const char *at = slice.start; at < slice.end; at++) {
        if (!is_digit(*at) && (*at < 'a' || *at > 'f'))
            return false;
        *value = *value << 4 | (uint64_t)(is_digit(*at) ? *at - '0' : *at - 'a' + 10);
    }
    return !slice_is_empty(slice) && slice_length(slice) <= 2 * sizeof *value;
}

static bool read_exponent(Slice rest, int *exponent)
{
    enum {
        LARGEST = 400
    };
    uint64_t size;
    if (!slice_drop_prefix(&rest, "e") && !slice_drop_prefix(&rest, "E"))
        return false;
    bool is_negative = slice_drop_prefix(&rest, "-");
    if (!is_negative)
        slice_drop_prefix(&rest, "+");
    if (!slice_to_decimal(rest, &size) || size > LARGEST)
        return false;
    *exponent += is_negative ? -(int)size : (int)size;
    return true;
}

bool slice_to_fraction(Slice slice, Decimal *number)
{
    *number = (Decimal){0};
    bool after_point = false, has_digits = false;
    for (; slice.start < slice.end; slice.start++) {
        if (*slice.start == '.' && !after_point) {
            after_point = true;
            continue;
        }
        if (!is_digit(*slice.start))
            break;
        bool fits = number->digits < UINT64_MAX / 10;
        if (fits)
            number->digits = number->digits * 10 + (uint64_t)(*slice.start - '0');
        number->exponent += !fits - after_point;
        has_digits = true;
    }
    if (!has_digits || (!slice_is_empty(slice) && !read_exponent(slice, &number->exponent)))
        return false;
    for (; number->exponent < 0 && number->digits % 10 == 0; number->exponent++)
        number->digits /= 10;
    return true;
}

uint64_t decimal_scaled(Decimal number, int places)
{
    uint64_t value = number.digits;
    int shift = number.exponent + places;
    for (; shift > 0 && value; shift--)
        if (__builtin_mul_overflow(value, 10, &value))
            return UINT64_MAX;
    for (; shift < -1 && value; shift++)
        value /= 10;
    return shift == -1 ? value / 10 + (value % 10 >= 5) : value;
}
