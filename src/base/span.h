/* A piece of a text. It need not be followed by a NUL. */
#pragma once

#include "base/buffer.h"

#include <string.h>

/* All zero is an empty span. */
typedef struct {
    const char *start, *end;
} Span;

static inline Span span_of(const char *text)
{
    return (Span){text, text + strlen(text)};
}

static inline size_t span_length(Span span)
{
    return span.start ? (size_t)(span.end - span.start) : 0;
}

static inline bool span_is_empty(Span span)
{
    return !span_length(span);
}

static inline bool span_starts(Span span, const char *prefix)
{
    size_t length = strlen(prefix);
    return span.start && span_length(span) >= length && memcmp(span.start, prefix, length) == 0;
}

static inline bool span_ends(Span span, const char *suffix)
{
    size_t length = strlen(suffix);
    return span_length(span) >= length && span_starts((Span){span.end - length, span.end}, suffix);
}

static inline bool span_is(Span span, const char *text)
{
    return span_length(span) == strlen(text) && span_starts(span, text);
}

/* Each removes the text if it is there, and says whether it was. */
static inline bool span_take(Span *span, const char *prefix)
{
    if (!span_starts(*span, prefix))
        return false;
    span->start += strlen(prefix);
    return true;
}

static inline bool span_take_suffix(Span *span, const char *suffix)
{
    if (!span_ends(*span, suffix))
        return false;
    span->end -= strlen(suffix);
    return true;
}

static inline void span_append(Buffer *out, Span span)
{
    if (span_length(span))
        buffer_append(out, span.start, span_length(span));
}

static inline bool is_digit(char byte)
{
    return byte >= '0' && byte <= '9';
}

bool span_equal(Span left, Span right);

/* Whether the span is one of the space-separated words. One that ends in * matches as a prefix. */
bool span_among(Span span, const char *words);

/* The first place of `text`, or NULL. */
const char *span_find(Span span, const char *text);

/* What comes before the first `separator`, or all if there is none. `span` keeps what follows. */
Span span_split(Span *span, const char *separator);

/* Words are separated by spaces and tabs. A word is empty when there are no more. */
Span span_trim(Span span);
Span span_take_word(Span *span);
Span span_take_last_word(Span *span);

/* Each is true if the whole span is such a number, and it fits. */
bool span_to_decimal(Span span, uint64_t *value);
bool span_to_hex(Span span, uint64_t *value);

/* A number with a fraction, such as "12", "0.25" or "1e-3": digits times ten to the exponent. */
typedef struct {
    uint64_t digits;
    int exponent;
} Decimal;

/* Digits that do not fit are dropped from the end. A fraction keeps no trailing zeros. */
bool span_to_fraction(Span span, Decimal *number);

/* The number times ten to the `places`, rounded; UINT64_MAX if that does not fit. */
uint64_t decimal_scaled(Decimal number, int places);
