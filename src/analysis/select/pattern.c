/* PCRE2 does the matching, because regexec has no limits and cannot be stopped. Its syntax gives
 * other meanings to backslashes, brackets and stacked repeats, so a pattern is translated. */
#include "analysis/select/pattern.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/vec.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>
#include <stdlib.h>
#include <string.h>

enum {
    LIMIT_PATTERN_LENGTH = 10000,
    LIMIT_BACKTRACKING_STEPS = 50000000,
    LIMIT_BACKTRACKING_KB = 64 << 10,
    LIMIT_PARALLEL_STATES = 300,
    LONGEST_JIT_TEXT = 500, /* compiled code counts a whole scan as one step */
    INTS_PER_STATE = 6,
    NO_ATOM = 0,
};

struct Pattern {
    char *literal;
    bool ignores_case, is_utf8;
    pcre2_code *code; /* NULL if it is only literal */
    pcre2_match_data *match;
    pcre2_match_context *limits;
    Progress progress;
    Error *failure;
};

typedef struct {
    const Pattern *pattern;
    const char *at;
    Buffer out;
    U32Vec groups; /* where each open one starts in `out` */
    size_t atom;   /* where that which a repeat would repeat starts, or NO_ATOM */
    bool repeated; /* it has a repeat already */
} Translator;

static void translator_free(Translator *translator)
{
    buffer_free(&translator->out);
    vec_free(&translator->groups);
}

static void add_character(Translator *translator)
{
    if (ispunct((uint8_t)*translator->at))
        buffer_add_char(&translator->out, '\\');
    do
        buffer_add_char(&translator->out, *translator->at++);
    while (translator->pattern->is_utf8 && (*translator->at & 0xc0) == 0x80);
}

/* A character, [:class:], [.c.] or [=c=]. */
static Error *add_member(Translator *translator)
{
    const char *at = translator->at;
    if (!*at)
        return error_usage("a [ is not closed");
    if (at[0] != '[' || !at[1] || !strchr(":.=", at[1])) {
        add_character(translator);
        return NULL;
    }
    const char closing[] = {at[1], ']', '\0'};
    const char *end = at[2] ? strstr(at + 3, closing) : NULL;
    translator->at += 2;
    if (!end || (at[1] == ':' && at + 2 + strspn(at + 2, "abcdefghijklmnopqrstuvwxyz") != end))
        return error_usage("a [%c is not closed", at[1]);
    if (at[1] != ':') {
        add_character(translator);
        if (translator->at != end)
            return error_usage("[%c and %c] must hold one character", at[1], at[1]);
    } else if (translator->pattern->ignores_case &&
               (text_starts_with(at, "[:upper:]") || text_starts_with(at, "[:lower:]"))) {
        buffer_add(&translator->out, "[:alpha:]");
    } else {
        buffer_append(&translator->out, at, (size_t)(end + 2 - at));
    }
    translator->at = end + 2;
    return NULL;
}

static Error *add_bracket(Translator *translator)
{
    size_t opening = 1 + (translator->at[1] == '^');
    buffer_append(&translator->out, translator->at, opening);
    translator->at += opening;
    do {
        TRY(add_member(translator));
        if (translator->at[0] == '-' && translator->at[1] != ']') {
            buffer_add_char(&translator->out, *translator->at++);
            TRY(add_member(translator));
        }
    } while (*translator->at != ']');
    buffer_add_char(&translator->out, *translator->at++);
    return NULL;
}

/* PCRE2's parallel matcher counts the rounds of `x+`, and so keeps a state for each, but not those
 * of a group. */
static Error *add_repeat(Translator *translator)
{
    const char *at = translator->at, *end = at;
    if (*at == '{') {
        end += 1 + strspn(end + 1, "0123456789");
        end += *end == ',' ? 1 + strspn(end + 1, "0123456789") : 0;
        if (*end != '}')
            return error_usage("a count must look like {2}, {2,} or {2,5}");
    }
    if (translator->atom == NO_ATOM)
        return error_usage("a %c follows nothing that it could repeat", *at);
    Buffer *out = &translator->out;
    if (translator->repeated || *at == '+' || (*at == '{' && end[-1] == ',')) {
        AUTO_FREE char *atom = string_copy(out->data + translator->atom);
        buffer_truncate(out, translator->atom);
        buffer_format(out, "(?:%s)", atom);
    }
    translator->at = end + 1;
    buffer_append(out, at, (size_t)(translator->at - at));
    translator->repeated = true;
    return NULL;
}

static Error *add_atom(Translator *translator)
{
    static const struct {
        const char *posix, *pcre;
        bool repeats;
    } signs[] = {
        {".", ".", true},
        {"\\d", "[0-9]", true},
        {"\\w", "\\w", true},
        {"\\W", "\\W", true},
        {"\\s", "\\s", true},
        {"\\S", "\\S", true},
        {"^", "\\A", false},
        {"\\`", "\\A", false},
        {"$", "\\z", false},
        {"\\'", "\\z", false},
        {"\\b", "\\b", false},
        {"\\B", "\\B", false},
        {"\\<", "\\b(?=\\w)", false},
        {"\\>", "\\b(?!\\w)", false},
        {"|", "|", false},
        {"(", "(?:", false},
    };
    const char *at = translator->at;
    translator->atom = translator->out.length;
    translator->repeated = false;
    if (*at == '(')
        vec_push(&translator->groups, (uint32_t)translator->atom);
    for (size_t sign = 0; sign < COUNT_OF(signs); sign++)
        if (text_starts_with(at, signs[sign].posix)) {
            translator->at += strlen(signs[sign].posix);
            translator->atom = signs[sign].repeats ? translator->atom : NO_ATOM;
            buffer_add(&translator->out, signs[sign].pcre);
            return NULL;
        }
    if (*at == '[')
        return add_bracket(translator);
    if (*at == ')' && translator->groups.count) {
        translator->atom = translator->groups.items[--translator->groups.count];
        buffer_add_char(&translator->out, *translator->at++);
        return NULL;
    }
    if (*at == '\\' && (!at[1] || isdigit((uint8_t)at[1])))
        return error_usage(at[1] ? "back-references are not supported" : "it ends in a backslash");
    translator->at += *at == '\\';
    add_character(translator);
    return NULL;
}

/* One anchored match that skips ahead by itself stays under one limit, where PCRE2 would give each
 * starting place its own. A brace without a number is itself, as in main::{closure}. */
static Error *translate(Translator *translator)
{
    if (strlen(translator->at) > LIMIT_PATTERN_LENGTH)
        return error_usage("it is longer than %d bytes", LIMIT_PATTERN_LENGTH);
    buffer_add(&translator->out, ".*?(?:");
    for (const char *at; *(at = translator->at);) {
        bool repeats = strchr("*+?", *at) || (*at == '{' && isdigit((uint8_t)at[1]));
        TRY(repeats ? add_repeat(translator) : add_atom(translator));
    }
    buffer_add_char(&translator->out, ')');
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

static Error *pcre_error(int code)
{
    char reason[128];
    pcre2_get_error_message(code, (PCRE2_UCHAR *)reason, sizeof reason);
    return error_usage("%s", reason);
}

static Error *compile(Pattern *pattern)
{
    if (is_literal(pattern->literal))
        return NULL;
    SCOPED(translator_free) Translator translator = {.pattern = pattern, .at = pattern->literal};
    TRY(translate(&translator));
    /* The steps of a possessive repeat would not count towards the limit. */
    uint32_t options = PCRE2_ANCHORED | PCRE2_DOTALL | PCRE2_NO_AUTO_POSSESS |
                       (pattern->ignores_case ? PCRE2_CASELESS : 0) |
                       (pattern->is_utf8 ? PCRE2_UTF | PCRE2_UCP : 0);
    int code;
    pattern->code = pcre2_compile((PCRE2_SPTR)translator.out.data, translator.out.length, options,
                                  &code, &(PCRE2_SIZE){0}, NULL);
    if (!pattern->code)
        return pcre_error(code);
    pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE); /* optional: it is only faster */
    pattern->match = pcre2_match_data_create(1, NULL);
    pattern->limits = pcre2_match_context_create(NULL);
    if (!pattern->match || !pattern->limits)
        abort();
    pcre2_set_heap_limit(pattern->limits, LIMIT_BACKTRACKING_KB);
    return NULL;
}

static Pattern *literal_pattern(const char *text)
{
    Pattern *pattern = NEW(Pattern);
    pattern->literal = string_copy(text);
    pattern->is_utf8 = MB_CUR_MAX > 1;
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
    return error_context(error, "'%.200s' is not a usable regular expression", text);
}

Pattern *pattern_new_lenient(const char *text)
{
    Pattern *pattern = literal_pattern(text);
    error_free(compile(pattern));
    return pattern;
}

void pattern_watch(Pattern *pattern, const Progress *progress)
{
    pattern->progress = progress ? *progress : (Progress){0};
}

/* Backtracking is quickest as a rule, but can take quadratic or exponential time. It gets as many
 * steps as following all ways in parallel would take, and then that is done instead. */
static int run(Pattern *pattern, const char *text)
{
    size_t length = strlen(text), steps = (length + 100) * (strlen(pattern->literal) + 10);
    pcre2_set_match_limit(pattern->limits, (uint32_t)MIN(steps, LIMIT_BACKTRACKING_STEPS));
    int result =
        pcre2_match(pattern->code, (PCRE2_SPTR)text, length, 0,
                    length > LONGEST_JIT_TEXT ? PCRE2_NO_JIT : 0, pattern->match, pattern->limits);
    if (result >= PCRE2_ERROR_NOMATCH)
        return result;
    int states[LIMIT_PARALLEL_STATES * INTS_PER_STATE];
    return pcre2_dfa_match(pattern->code, (PCRE2_SPTR)text, length, 0, PCRE2_DFA_SHORTEST,
                           pattern->match, pattern->limits, states, COUNT_OF(states));
}

bool pattern_matches(Pattern *pattern, const char *text)
{
    if (!pattern->failure && pattern->code && pattern->progress.update)
        pattern->failure = progress_update(&pattern->progress, "matching", 0, 0);
    if (pattern->failure)
        return false;
    if (pattern->ignores_case ? strcasestr(text, pattern->literal) : strstr(text, pattern->literal))
        return true;
    int result = pattern->code ? run(pattern, text) : PCRE2_ERROR_NOMATCH;
    if (result < PCRE2_ERROR_NOMATCH)
        pattern->failure = error_usage("'%.200s' takes too many steps to match against a name of "
                                       "%zu bytes: use fewer or smaller repeats",
                                       pattern->literal, strlen(text));
    return result >= 0;
}

Error *pattern_check(Pattern *pattern)
{
    Error *failure = pattern ? pattern->failure : NULL;
    if (failure)
        pattern->failure = NULL;
    return failure;
}

void pattern_free(Pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_match_context_free(pattern->limits);
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    error_free(pattern->failure);
    free(pattern->literal);
    free(pattern);
}

void pattern_free_variable(Pattern **pattern)
{
    pattern_free(*pattern);
}
