#include "cli/parse.h"
#include "analysis/select/shape.h"
#include "analysis/select/shape_text.h"
#include "cli/record/child.h"
#include "cli/record/perf_plan.h"
#include "tests/support/unit.h"

#include <string.h>

static const Command command = {
    .name = "try",
    .operands = "FILE [MORE]",
    .least_operands = 1,
    .most_operands = 2,
    .options = (const Option[]){{"force", NULL, "", 'f'},
                                {"output", "FILE", "", 'o'},
                                {"view", "tree|flat", "", 0},
                                {"jobs", "N", "", 0},
                                {0}},
};

static Arena storage;

static Error *parse(const char *line, Arguments *arguments)
{
    AUTO_VEC StringVec words = {0};
    TRY(split_words(line, &storage, &words));
    vec_push(&words, NULL);
    arguments_free(arguments);
    return arguments_parse(&command, (int)words.count - 1, (char **)words.items, arguments);
}

TEST(options_are_spelt_the_gnu_way)
{
    static const char *const lines[] = {"a -f -o 'x y' -- -b", "-fox\\ y a -- -b",
                                        "--output=z --force a \"--output=x y\" -- -b",
                                        "--output 'x y' -f -- a -b"};
    SCOPED(arguments_free) Arguments arguments = {0};
    for (size_t at = 0; at < COUNT_OF(lines); at++) {
        assert_ok(parse(lines[at], &arguments));
        assert_true(option_given(&arguments, "force"));
        assert_string_equal(option_text(&arguments, "output", NULL), "x y");
        assert_string_equal(operand_at(&arguments, 1), "-b");
    }
    assert_ok(parse("- --view flat", &arguments));
    assert_int_equal(option_choice(&arguments, "view"), 1);
    assert_ok(parse("--help", &arguments));
}

TEST(mistakes_are_named)
{
    static const char *const cases[][2] = {
        {"", "try needs FILE"},
        {"a b c", "unexpected argument 'c'"},
        {"a --ouptut x", "did you mean --output?"},
        {"a --out x", "did you mean --output?"},
        {"a -x", "unknown option -x"},
        {"a -o", "--output needs a value"},
        {"a --force=1", "takes no value"},
        {"a --view tre", "takes tree|flat, not 'tre'"},
        {"a 'b", "quote is not closed"},
    };
    SCOPED(arguments_free) Arguments arguments = {0};
    for (size_t at = 0; at < COUNT_OF(cases); at++)
        assert_fails(parse(cases[at][0], &arguments), cases[at][1]);
    static const char *const numbers[] = {
        "a --jobs 0",  "a --jobs -1", "a --jobs 2x", "a --jobs=", "a --jobs 18446744073709551617",
        "a --jobs nan"};
    for (size_t at = 0; at < COUNT_OF(numbers); at++) {
        assert_ok(parse(numbers[at], &arguments));
        assert_fails(option_unsigned(&arguments, "jobs", 1, 9, &(uint32_t){0}), "from 1 to 9");
        assert_fails(option_real(&arguments, "jobs", 1, 9, &(double){0}), "from 1 to 9");
    }
}

TEST(options_of_perf_are_recognised_in_every_spelling)
{
    static const struct {
        const char *line;
        bool has_event;
    } cases[] = {{"-e x", true},      {"-ex", true},     {"-ge x", true},   {"--event=x", true},
                 {"--events", false}, {"-kreal", false}, {"-F 9 e", false}, {"-", false}};
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        AUTO_VEC StringVec words = {0};
        assert_ok(split_words(cases[at].line, &storage, &words));
        assert_int_equal(perf_words_have(&words, 'e', "event"), cases[at].has_event);
    }
}

TEST(a_shaping_option_keeps_its_first_value_exactly_if_its_help_says_repeatable)
{
    const ShapeOption *option;
    for (size_t at = 0; (option = shape_option(at)); at++) {
        AUTO_SHAPE Shape shape = {0};
        if (option_has_choices(&(Option){.value = option->argument})) {
            assert_null(strstr(option->help, "repeatable"));
            continue;
        }
        bool has_key = strchr(option->argument, '=');
        assert_ok(shape_set(&shape, option->name, has_key ? "key=1-2" : "1-2"));
        assert_ok(shape_set(&shape, option->name, has_key ? "key=3-4" : "3-4"));
        AUTO_BUFFER Buffer kept = {0};
        shape_print(&shape, SHAPE_AS_LINES, &kept);
        assert_non_null(strstr(buffer_text(&kept), "=3-4"));
        assert_int_equal(strstr(buffer_text(&kept), "=1-2") != NULL,
                         text_ends_with(option->help, "; repeatable"));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_are_spelt_the_gnu_way),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(options_of_perf_are_recognised_in_every_spelling),
        cmocka_unit_test(
            a_shaping_option_keeps_its_first_value_exactly_if_its_help_says_repeatable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
