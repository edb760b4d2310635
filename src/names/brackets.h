/* The words of a name, and the brackets in it. */
#pragma once

#include "base/span.h"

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
