#include "names/brackets.h"

const char *span_word_end(Span span)
{
    while (span.start < span.end && is_word_byte(*span.start))
        span.start++;
    return span.start;
}

const char *span_operator_end(Span span)
{
    static const char *const longest_first[] = {
        "<=>", "<<=", ">>=", "->*", "()", "[]", "<<", ">>", "<=", ">=", "==", "!=", "&&",
        "||",  "++",  "--",  "->",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<",
        ">",   "+",   "-",   "*",   "/",  "%",  "&",  "|",  "^",  "~",  "!",  "=",  ",",
    };
    /* Without a space, "operator<<int>" is operator< with an argument. */
    if (span_starts(span, "<<") && span_length(span) > 2 && is_word_byte(span.start[2]))
        return span.start + 1;
    for (size_t at = 0; at < COUNT_OF(longest_first); at++)
        if (span_take(&span, longest_first[at]))
            break;
    return span.start;
}

/* Angle brackets are not counted here: within parentheses they may be comparisons. */
static const char *plain_group_end(Span span)
{
    static const int8_t change[256] = {
        ['('] = 1, ['['] = 1, ['{'] = 1, [')'] = -1, [']'] = -1, ['}'] = -1};
    ptrdiff_t depth = 0;
    for (const char *at = span.start; at < span.end; at++) {
        depth += change[(uint8_t)*at];
        if (!depth)
            return *at == (*span.start == '(' ? ')' : *span.start + 2) ? at + 1 : NULL;
    }
    return NULL;
}

static bool follows_operator_keyword(const char *start, const char *at)
{
    return at - start > 8 && at[-1] == 'r' && !memcmp(at - 8, "operator", 8) &&
           !is_word_byte(at[-9]);
}

/* With `in_cpp`, the angle brackets of operator names do not count. */
static const char *angle_group_end(Span span, bool in_cpp)
{
    static const bool matters[256] = {
        ['<'] = 1, ['>'] = 1, ['('] = 1, [')'] = 1, ['['] = 1, [']'] = 1, ['{'] = 1, ['}'] = 1};
    size_t depth = 1;
    for (const char *at = span.start + 1; at && at < span.end;) {
        if (!matters[(uint8_t)*at]) {
            at++;
        } else if (*at != '<' && *at != '>') {
            at = is_opening(*at) ? plain_group_end((Span){at, span.end}) : NULL;
        } else if (in_cpp && follows_operator_keyword(span.start, at)) {
            at = span_operator_end((Span){at, span.end});
        } else if (*at == '<') {
            bool compares = at[-1] == ')' && !follows_operator_keyword(span.start, at - 2);
            depth += !compares;
            at += compares && span_starts((Span){at, span.end}, "<<") ? 2 : 1;
        } else {
            /* Rust's legacy mangling spells an arrow ".>". */
            bool is_arrow = at[-1] == '-' || (at[-1] == '.' && at[-2] == ' ');
            at++;
            if (!is_arrow && !--depth)
                return at;
        }
    }
    return NULL;
}

const char *span_group_end(Span span)
{
    if (!span_length(span) || !is_opening(*span.start))
        return NULL;
    if (*span.start != '<')
        return plain_group_end(span);
    const char *end = angle_group_end(span, true);
    return end ? end : angle_group_end(span, false);
}

const char *span_find_outside(Span span, const char *text)
{
    while (span.start && span.start < span.end) {
        if (*span.start == *text && span_starts(span, text))
            return span.start;
        span.start = is_opening(*span.start) ? span_group_end(span) : span.start + 1;
    }
    return NULL;
}
