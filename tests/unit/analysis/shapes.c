#include "analysis/select/pattern.h"
#include "analysis/select/shape.h"
#include "analysis/select/shape_text.h"
#include "tests/support/unit.h"

static void assert_prints(const char *lines, ShapeSpelling spelling, const char *expected)
{
    AUTO_SHAPE Shape shape = {0};
    assert_ok(shape_parse(&shape, lines));
    AUTO_SHAPE Shape copy = shape_copy(&shape);
    AUTO_BUFFER Buffer text = {0};
    shape_print(&copy, spelling, &text);
    assert_string_equal(buffer_text(&text), expected);
}

TEST(a_shape_prints_as_the_options_that_made_it)
{
    const char *lines = "--inline=off\n--names=raw\n--group=thread\n--event=cpu/event=0x3c/\n"
                        "--thread=pool 1\n--thread=7\n--time=0.25-\n--mine=^a\n"
                        "--hide-module=libc.so.6\n--focus=a|b\n--drop-function=operator=\n";
    assert_prints(lines, SHAPE_AS_LINES, lines);
    assert_prints("--inline=on\n--names=full\n--names=short", SHAPE_AS_LINES, "");
    assert_prints("--thread=it's $HOME\n--hide=a", SHAPE_AS_SHELL,
                  " --thread='it'\\''s $HOME' --hide=a");
}

TEST(times_are_exact)
{
    assert_prints("--time=100ms-1.000000001", SHAPE_AS_LINES, "--time=0.1-1.000000001\n");
    assert_prints("--time=-1.5us", SHAPE_AS_LINES, "--time=0-0.0000015\n");
    assert_prints("--time=10-20s", SHAPE_AS_LINES, "--time=10-20\n");
}

TEST(bad_options_are_named)
{
    static const char *const cases[][2] = {
        {"--names=long", "not one of short|full|raw"},
        {"--time=5", "not a range"},
        {"--time=1-2x", "not a range"},
        {"--time=99999999999999999999-", "not a range"},
        {"--time=2-1", "end after it starts"},
        {"--time=-0", "end after it starts"},
        {"--focus=(", "not a usable regular expression"},
        {"--focus=", "not empty"},
        {"--thread=\x1b[2J", "one line"},
        {"--colour=red", "not a shaping option"},
        {"inline", "--name=value"},
        {"--hide=((ab){1000}){1000}", "too large"},
        {"--hide=(a*)\\1", "back-references"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        AUTO_SHAPE Shape shape = {0};
        assert_fails(shape_parse(&shape, cases[at][0]), cases[at][1]);
    }
}

TEST(choices_cycle_and_steps_undo)
{
    AUTO_SHAPE Shape shape = {0};
    const char *names[] = {"full", "raw", "short"};
    for (size_t at = 0; at < COUNT_OF(names); at++) {
        shape_cycle(&shape, "names");
        assert_string_equal(shape_choice(&shape, "names").text, names[at]);
    }
    shape_push_step(&shape, STEP_FOCUS, TARGET_FUNCTION, "main");
    assert_true(shape_undo_step(&shape));
    assert_false(shape_undo_step(&shape));
}

TEST(patterns_are_smart_about_case_and_punctuation)
{
    static const struct {
        const char *pattern, *text;
        bool matches;
    } cases[] = {
        {"hashmap", "HashMap::insert", true},
        {"Hashmap", "HashMap::insert", false},
        {"^hash.*t$", "HashMap::insert", true},
        {"^\\Sash", "HASH", true},
        {"main::{closure.*}$", "main::{closure a.rs:4}", true},
        {"f\\d{2}$", "f12", true},
        {"f\\d{2}$", "f1", false},
        {"[[:digit:]{]x", "{x", true},
        {"operator[]", "Vec::operator[]", true},
        {"(*Server).run", "http.(*Server).run", true},
        {"[truncated]", "main", false},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        Pattern *pattern = pattern_new_lenient(cases[at].pattern);
        if (pattern_matches(pattern, cases[at].text) != cases[at].matches)
            fail_msg("%s against %s", cases[at].pattern, cases[at].text);
        pattern_free(pattern);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_shape_prints_as_the_options_that_made_it),
        cmocka_unit_test(times_are_exact),
        cmocka_unit_test(bad_options_are_named),
        cmocka_unit_test(choices_cycle_and_steps_undo),
        cmocka_unit_test(patterns_are_smart_about_case_and_punctuation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
