#include "analysis/select/pattern.h"

#include "analysis/flat.h"
#include "analysis/select/shape_text.h"
#include "base/memory.h"
#include "tests/support/analysis_view.h"
#include "tests/support/unit.h"

#include <locale.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#define PICK(seed, words) (words)[unit_random(seed, COUNT_OF(words))]

/* No range here runs from one case to the other: glibc misreads those while it ignores case. */
static void add_bracket(uint64_t *seed, Buffer *out)
{
    static const char *const firsts[] = {"[", "[", "[", "[^", "[]", "[^]", "[-", "[--/"};
    static const char *const members[] = {
        "a",         "b",         "B",     "a-c",   "0-9",   "\\",        "\\w",       "[",
        "_",         ":",         "a^",    " ",     "é",     "[:alpha:]", "[:upper:]", "[:lower:]",
        "[:punct:]", "[:space:]", "[.-.]", "[=a=]", "[.].]", "[.a.]-b",   "+-:",       "*"};
    buffer_add(out, PICK(seed, firsts));
    for (uint64_t left = 1 + unit_random(seed, 3); left; left--)
        buffer_add(out, PICK(seed, members));
    buffer_add(out, unit_random(seed, 6) ? "]" : "-]");
}

/* glibc loses the anchors in a group that is repeated, so those groups get none. */
static void add_expression(uint64_t *seed, int depth, bool anchors, Buffer *out)
{
    static const char *const atoms[] = {"a",   "a",   "b",   "B",   "1",   "_",    " ",   ":",
                                        "é",   ".",   ".",   "]",   "}",   "#",    "-",   "\\.",
                                        "\\(", "\\*", "\\w", "\\W", "\\s", "\\\\", "\\S", "\\Q"};
    static const char *const marks[] = {"^", "$", "\\b", "\\B", "\\<", "\\>", "\\`", "\\'"};
    static const char *const repeats[] = {"*", "+", "?", "{2}", "{0}", "{1,}", "{0,2}", "{2,}"};
    for (uint64_t left = unit_random(seed, 4) + !depth; left; left--) {
        uint64_t kind = unit_random(seed, 12), stacked = unit_random(seed, 6);
        stacked = stacked < 3 ? 0 : stacked < 5 ? 1 : 2;
        if (kind < 3) {
            buffer_add(out, kind && anchors ? PICK(seed, marks) : "|");
            continue;
        }
        if (kind < 5 && depth < 2) {
            buffer_add_char(out, '(');
            add_expression(seed, depth + 1, anchors && !stacked, out);
            buffer_add_char(out, ')');
        } else if (kind < 7) {
            add_bracket(seed, out);
        } else {
            buffer_add(out, depth || unit_random(seed, 20) ? PICK(seed, atoms) : ")");
        }
        while (stacked--)
            buffer_add(out, PICK(seed, repeats));
    }
}

static bool has_capital(const char *text)
{
    for (const char *at = text; (at = strpbrk(at, "BQSW")); at++)
        if (at == text || at[-1] != '\\')
            return true;
    return false;
}

/* Returns the number of texts that matched. */
static size_t compare(uint64_t *seed, const char *expression)
{
    static const char *const letters[] = {"a", "a", "A", "b", "B", "c", "1",  "_", " ", ":",
                                          "é", ".", "]", "-", "(", ")", "\\", "*", "Q", "w"};
    bool exact = has_capital(expression);
    regex_t regex;
    if (regcomp(&regex, expression, REG_EXTENDED | REG_NOSUB | (exact ? 0 : REG_ICASE)) != 0)
        return 0;
    Pattern *pattern = NULL;
    assert_ok(pattern_new(expression, &pattern));
    size_t matches = 0;
    for (int round = 0; round < 20; round++) {
        AUTO_BUFFER Buffer name = {0};
        for (uint64_t left = unit_random(seed, 7); left; left--)
            buffer_add(&name, PICK(seed, letters));
        const char *text = buffer_text(&name);
        bool expected = regexec(&regex, text, 0, NULL, 0) == 0 ||
                        (exact ? strstr(text, expression) : strcasestr(text, expression));
        if (pattern_matches(pattern, text) != expected)
            fail_msg("'%s' must%s match '%s'", expression, expected ? "" : " not", text);
        matches += expected;
    }
    assert_ok(pattern_check(pattern));
    pattern_free(pattern);
    regfree(&regex);
    return matches;
}

TEST(patterns_mean_what_they_mean_to_regexec)
{
    const char *chosen = getenv("STACKVIEW_TEST_SEED");
    uint64_t seed = chosen ? strtoull(chosen, NULL, 10) : 1;
    const char *const locales[] = {"C.UTF-8", "C"};
    for (size_t at = 0; at < COUNT_OF(locales); at++) {
        setlocale(LC_CTYPE, locales[at]);
        size_t matches = 0;
        for (int round = 0; round < 3000; round++) {
            AUTO_BUFFER Buffer expression = {0};
            add_expression(&seed, 0, true, &expression);
            matches += compare(&seed, buffer_text(&expression));
        }
        assert_in_range(matches, 10000, 50000);
    }
}

TEST(what_posix_refuses_does_not_become_a_feature_of_pcre)
{
    const char *const refused[] = {"(?i)a", "(*UTF)a", "a|*", "^*", "a{2",      "a{3,2}",  "[a",
                                   "[]",    "[z-a]",   "a\\", "(a", "[[.ab.]]", "[[:x:]]", "[[:"};
    for (size_t at = 0; at < COUNT_OF(refused); at++)
        assert_fails(pattern_new(refused[at], &(Pattern *){0}), "not a usable");
}

static char *long_name(const char *end)
{
    AUTO_BUFFER Buffer name = {0};
    for (int round = 0; round < 2000; round++)
        buffer_add(&name, "TaaT");
    return string_format("%s%s", buffer_text(&name), end);
}

TEST(what_is_too_much_for_backtracking_still_gets_its_answer)
{
    const char *const costly[] = {"T.*fo+$",        "(T|a|aa)+fo+$",    "^((T*a*)*)*fo+\\>",
                                  "[Ta]{2,}.+fo+$", "T.*a.*T.*a.*fo+$", "\\w+\\w+\\Bfo+$"};
    AUTO_FREE char *with = long_name("fox foo"), *at_once = long_name("foo"),
                   *no = long_name("fox");
    for (size_t at = 0; at < COUNT_OF(costly); at++) {
        Pattern *pattern = pattern_new_lenient(costly[at]);
        assert_true(pattern_matches(pattern, at_once));
        assert_false(pattern_matches(pattern, no));
        assert_int_equal(pattern_matches(pattern, with), strstr(costly[at], ".") != NULL);
        assert_ok(pattern_check(pattern));
        pattern_free(pattern);
    }
}

static const char hopeless[] = "(.?){300}.{400}b$";

TEST(a_limit_is_an_error_wherever_a_pattern_is_used)
{
    AUTO_FREE char *name = long_name("b!"), *stacks = string_format("main;%s 1\n", name);
    AUTO_PROFILE Profile *profile = profile_from_text(stacks);
    const char *const options[] = {"focus", "hide", "drop", "unfold", "mine", "not-mine"};
    for (size_t at = 0; at < COUNT_OF(options); at++) {
        AUTO_SHAPE Shape shape = {.names = SHAPE_NAMES_FULL};
        assert_ok(shape_set(&shape, options[at], hopeless));
        assert_fails(analysis_new(profile, &shape, NULL, NULL, &(Analysis *){0}), "too many steps");
    }
    AUTO_ANALYSIS Analysis *analysis = analyse(profile, "--names=full");
    assert_fails(analysis_find_label(analysis, hopeless, &(LabelId){0}), "too many steps");
}

static bool cancel_matching(void *context, const char *stage, uint64_t done, uint64_t total)
{
    (void)context, (void)done, (void)total;
    return strcmp(stage, "matching") != 0;
}

TEST(matching_can_be_cancelled)
{
    AUTO_PROFILE Profile *profile = profile_from_text("main;work 1\n");
    AUTO_SHAPE Shape shape = {0};
    assert_ok(shape_set(&shape, "hide", "w.*k"));
    Error *error =
        analysis_new(profile, &shape, NULL, &(Progress){cancel_matching, NULL}, &(Analysis *){0});
    assert_true(error && error->kind == ERROR_CANCELLED);
    error_free(error);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_mean_what_they_mean_to_regexec),
        cmocka_unit_test(what_posix_refuses_does_not_become_a_feature_of_pcre),
        cmocka_unit_test(what_is_too_much_for_backtracking_still_gets_its_answer),
        cmocka_unit_test(a_limit_is_an_error_wherever_a_pattern_is_used),
        cmocka_unit_test(matching_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
