#include "analysis/pattern.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

/* Bookmarks bring patterns from other people, and regcomp writes repeats out in full. */
enum {
    LIMIT_PATTERN_SIZE = 1000, /* characters, with repeats written out */
    LIMIT_PATTERN_NESTING = 16,
    ANCHOR_SIZE = 30, /* regcomp copies what follows an anchor, so they count for more */
};

struct Pattern {
    char *literal;
    bool ignores_case, has_regex;
    regex_t regex;
};

/* Rewrites a pattern for regcomp while it measures it. */
typedef struct {
    const char *at;
    Buffer out;
    size_t sizes[LIMIT_PATTERN_NESTING]; /* of each open group */
    size_t depth, atom_size;
} Rewriter;

static void copy_atom(Rewriter *rewriter, size_t length, size_t size)
{
    buffer_append(&rewriter->out, rewriter->at, length);
    rewriter->at += length;
    rewriter->sizes[rewriter->depth] += size;
    rewriter->atom_size = size;
}

static size_t bracket_length(const char *text)
{
    size_t length = 1 + (text[1] == '^');
    length += text[length] == ']';
    while (text[length] && text[length] != ']') {
        const char *class_end =
            text_starts_with(text + length, "[:") ? strstr(text + length, ":]") : NULL;
        length = class_end ? (size_t)(class_end - text) + 2 : length + 1;
    }
    return length + (text[length] == ']');
}

static void copy_repeat(Rewriter *rewriter)
{
    const char *end = rewriter->at + 1;
    size_t times = 2;
    if (*rewriter->at == '{') {
        while (*end && end[-1] != '}') {
            char *after;
            size_t number = strtoul(end, &after, 10);
            times = MAX(times, MIN(number, LIMIT_PATTERN_SIZE + 1));
            end = after + (*after != '\0');
        }
    }
    size_t atom_size = rewriter->atom_size;
    copy_atom(rewriter, (size_t)(end - rewriter->at), atom_size * (times - 1));
    rewriter->atom_size += atom_size;
}

static Error *copy_escape(Rewriter *rewriter)
{
    char escaped = rewriter->at[1];
    if (isdigit((uint8_t)escaped))
        return error_usage("back-references are not supported");
    if (escaped == 'd') {
        rewriter->at += 2;
        buffer_add(&rewriter->out, "[0-9]");
        copy_atom(rewriter, 0, 1);
    } else {
        copy_atom(rewriter, escaped ? 2 : 1, strchr("bB<>`'", escaped) ? ANCHOR_SIZE : 1);
    }
    return NULL;
}

static Error *rewrite(Rewriter *rewriter)
{
    for (char next; (next = *rewriter->at);) {
        if (next == '\\') {
            TRY(copy_escape(rewriter));
        } else if (next == '(') {
            if (++rewriter->depth == LIMIT_PATTERN_NESTING)
                return error_usage("it nests too deeply");
            rewriter->sizes[rewriter->depth] = 0;
            copy_atom(rewriter, 1, 1);
        } else if (next == ')' && rewriter->depth) {
            copy_atom(rewriter, 1, rewriter->sizes[rewriter->depth--]);
        } else if (strchr("*+?", next) || (next == '{' && isdigit((uint8_t)rewriter->at[1]))) {
            copy_repeat(rewriter);
        } else {
            if (next == '{') /* as in main::{closure} */
                buffer_add_char(&rewriter->out, '\\');
            copy_atom(rewriter, next == '[' ? bracket_length(rewriter->at) : 1,
                      strchr("^$", next) ? ANCHOR_SIZE : 1);
        }
        if (rewriter->sizes[rewriter->depth] > LIMIT_PATTERN_SIZE)
            return error_usage("it is too long or repeats too much");
    }
    return NULL;
}

/* Markers would be sets of characters that match nearly every name. */
static bool is_literal(const char *text)
{
    static const char *const markers[] = {"[unknown", "[truncated]", "[missing caller]",
                                          "[no frames]", "[kernel"};
    for (size_t at = 0; at < COUNT_OF(markers); at++)
        if (text_starts_with(text, markers[at]))
            return true;
    return !strpbrk(text, "\\.[({*+?|^$");
}

static Error *compile(Pattern *pattern)
{
    if (is_literal(pattern->literal))
        return NULL;
    Rewriter rewriter = {.at = pattern->literal};
    Error *error = rewrite(&rewriter);
    if (!error) {
        int flags = REG_EXTENDED | REG_NOSUB | (pattern->ignores_case ? REG_ICASE : 0);
        int code = regcomp(&pattern->regex, buffer_text(&rewriter.out), flags);
        char reason[128];
        pattern->has_regex = code == 0;
        if (code && regerror(code, &pattern->regex, reason, sizeof reason))
            error = error_usage("%s", reason);
    }
    buffer_free(&rewriter.out);
    return error_context(error, "'%s' is not a usable regular expression", pattern->literal);
}

static Pattern *literal_pattern(const char *text)
{
    Pattern *pattern = NEW(Pattern);
    pattern->literal = string_copy(text);
    pattern->ignores_case = true;
    for (const char *at = text; *at; at++)
        if (*at >= 'A' && *at <= 'Z' && (at == text || at[-1] != '\\'))
            pattern->ignores_case = false;
    return pattern;
}

Error *pattern_new(const char *text, Pattern **result)
{
    Pattern *pattern = literal_pattern(text);
    Error *error = compile(pattern);
    if (error)
        pattern_free(pattern);
    else
        *result = pattern;
    return error;
}

Pattern *pattern_new_lenient(const char *text)
{
    Pattern *pattern = literal_pattern(text);
    error_free(compile(pattern));
    return pattern;
}

bool pattern_matches(const Pattern *pattern, const char *text)
{
    if (pattern->ignores_case ? strcasestr(text, pattern->literal) : strstr(text, pattern->literal))
        return true;
    return pattern->has_regex && regexec(&pattern->regex, text, 0, NULL, 0) == 0;
}

void pattern_free(Pattern *pattern)
{
    if (!pattern)
        return;
    if (pattern->has_regex)
        regfree(&pattern->regex);
    free(pattern->literal);
    free(pattern);
}
