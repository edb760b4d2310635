/* Pieces of a name, and the brackets in them. */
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

static inline bool span_starts(Span span, const char *prefix)
{
    size_t length = strlen(prefix);
    return span.start && span_length(span) >= length && memcmp(span.start, prefix, length) == 0;
}

static inline bool span_is(Span span, const char *text)
{
    return span_length(span) == strlen(text) && span_starts(span, text);
}

/* Moves past the prefix if it is there. */
static inline bool span_take(Span *span, const char *prefix)
{
    if (!span_starts(*span, prefix))
        return false;
    span->start += strlen(prefix);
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

static inline bool is_upper(char byte)
{
    return byte >= 'A' && byte <= 'Z';
}

static inline bool is_lower(char byte)
{
    return byte >= 'a' && byte <= 'z';
}

static inline bool is_word_byte(char byte)
{
    return is_lower(byte) || is_upper(byte) || is_digit(byte) || byte == '_' || byte == '$' ||
           (uint8_t)byte >= 0x80;
}

static inline bool is_opening(char byte)
{
    return byte == '<' || byte == '(' || byte == '[' || byte == '{';
}

bool span_equal(Span left, Span right);

/* Whether the span is one of the space-separated words. One that ends in * matches as a prefix. */
bool span_among(Span span, const char *words);

/* The end of the run of word bytes at the span's start. */
const char *span_word_end(Span span);

/* The end of the symbol of a C++ operator, such as "<<=" or "()", at the span's start. That is the
 * start itself if there is none. */
const char *span_operator_end(Span span);

/* Just past the bracket that closes the one at the span's start, or NULL. */
const char *span_group_end(Span span);

/* The first place outside all brackets where `text` stands, or NULL. */
const char *span_find_outside(Span span, const char *text);

/* What lies between a group's brackets. */
static inline Span span_inside(Span group)
{
    return span_length(group) >= 2 ? (Span){group.start + 1, group.end - 1} : (Span){0};
}
