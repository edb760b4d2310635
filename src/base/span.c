#include "base/span.h"

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

bool span_equal(Span left, Span right)
{
    size_t length = span_length(left);
    return length == span_length(right) && (!length || !memcmp(left.start, right.start, length));
}

bool span_among(Span span, const char *words)
{
    size_t length = span_length(span);
    for (const char *word = words; length && *word;) {
        const char *end = strchrnul(word, ' ');
        bool is_prefix = end[-1] == '*';
        size_t wanted = (size_t)(end - word) - is_prefix;
        if ((is_prefix ? length >= wanted : length == wanted) && !memcmp(span.start, word, wanted))
            return true;
        word = *end ? end + 1 : end;
    }
    return false;
}

const char *span_find(Span span, const char *text)
{
    size_t length = strlen(text);
    while (span_length(span) >= length) {
        const char *first = memchr(span.start, text[0], span_length(span) - length + 1);
        if (!first || memcmp(first, text, length) == 0)
            return first;
        span.start = first + 1;
    }
    return NULL;
}

Span span_split(Span *span, const char *separator)
{
    const char *found = span_find(*span, separator);
    Span before = {span->start, found ? found : span->end};
    span->start = found ? found + strlen(separator) : span->end;
    return before;
}

Span span_trim(Span span)
{
    while (span.start < span.end && is_blank(*span.start))
        span.start++;
    while (span.start < span.end && is_blank(span.end[-1]))
        span.end--;
    return span;
}

Span span_take_word(Span *span)
{
    while (span->start < span->end && is_blank(*span->start))
        span->start++;
    const char *start = span->start;
    while (span->start < span->end && !is_blank(*span->start))
        span->start++;
    return (Span){start, span->start};
}

Span span_take_last_word(Span *span)
{
    while (span->start < span->end && is_blank(span->end[-1]))
        span->end--;
    const char *end = span->end;
    while (span->start < span->end && !is_blank(span->end[-1]))
        span->end--;
    return (Span){span->end, end};
}

bool span_to_decimal(Span span, uint64_t *value)
{
    *value = 0;
    for (const char *at = span.start; at < span.end; at++)
        if (!is_digit(*at) || __builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, *at - '0', value))
            return false;
    return !span_is_empty(span);
}

bool span_to_hex(Span span, uint64_t *value)
{
    *value = 0;
    for (const char *at = span.start; at < span.end; at++) {
        if (!is_digit(*at) && (*at < 'a' || *at > 'f'))
            return false;
        *value = *value << 4 | (uint64_t)(is_digit(*at) ? *at - '0' : *at - 'a' + 10);
    }
    return !span_is_empty(span) && span_length(span) <= 2 * sizeof *value;
}

static bool read_exponent(Span rest, int *exponent)
{
    enum {
        LARGEST = 400
    };
    uint64_t size;
    if (!span_take(&rest, "e") && !span_take(&rest, "E"))
        return false;
    bool is_negative = span_take(&rest, "-");
    if (!is_negative)
        span_take(&rest, "+");
    if (!span_to_decimal(rest, &size) || size > LARGEST)
        return false;
    *exponent += is_negative ? -(int)size : (int)size;
    return true;
}

bool span_to_fraction(Span span, Decimal *number)
{
    *number = (Decimal){0};
    bool after_point = false, has_digits = false;
    for (; span.start < span.end; span.start++) {
        if (*span.start == '.' && !after_point) {
            after_point = true;
            continue;
        }
        if (!is_digit(*span.start))
            break;
        bool fits = number->digits < UINT64_MAX / 10;
        if (fits)
            number->digits = number->digits * 10 + (uint64_t)(*span.start - '0');
        number->exponent += !fits - after_point;
        has_digits = true;
    }
    if (!has_digits || (!span_is_empty(span) && !read_exponent(span, &number->exponent)))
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
