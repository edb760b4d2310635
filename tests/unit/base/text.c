#include "base/text.h"
#include "tests/support/unit.h"

#include <string.h>

static void expect_safe(const char *text, TextForm form, const char *expected)
{
    AUTO_BUFFER Buffer safe = {0};
    text_append_safe(&safe, text, strlen(text), form);
    assert_string_equal(buffer_text(&safe), expected);
}

TEST(controls_and_bad_bytes_are_spelled_out)
{
    expect_safe("größe 名", TEXT_ONE_LINE, "größe 名");
    expect_safe("a\033[2Jb\n", TEXT_ONE_LINE, "a\\x1b[2Jb\\x0a");
    expect_safe("a\tb\r\n", TEXT_LINES, "a\tb\\x0d\n");
    expect_safe("\xc2\x9b", TEXT_ONE_LINE, "\\xc2\\x9b");          /* CSI */
    expect_safe("\xc0\xaf", TEXT_ONE_LINE, "\\xc0\\xaf");          /* an overlong slash */
    expect_safe("\xed\xa0\x80", TEXT_ONE_LINE, "\\xed\\xa0\\x80"); /* a surrogate */
    expect_safe("\xe5\x90", TEXT_ONE_LINE, "\\xe5\\x90");          /* cut short */
}

TEST(any_bytes_become_safe_text)
{
    uint64_t seed = 3;
    for (int round = 0; round < 2000; round++) {
        char bytes[12];
        for (size_t at = 0; at < sizeof bytes; at++)
            bytes[at] = (char)unit_random(&seed, 256);
        AUTO_BUFFER Buffer safe = {0};
        text_append_safe(&safe, bytes, sizeof bytes, TEXT_ONE_LINE);
        assert_true(text_is_safe(safe.data, safe.length, TEXT_ONE_LINE));
        assert_int_equal(strlen(safe.data), safe.length);
    }
}

TEST(numbers_read_well)
{
    assert_string_equal(text_count(999).text, "999");
    assert_string_equal(text_count(1013863).text, "1,013,863");
    assert_string_equal(text_duration(12000000000).text, "12.0 s");
    assert_string_equal(text_duration(999999999).text, "1.0 s");
    assert_string_equal(text_size(323000000).text, "323 MB");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(controls_and_bad_bytes_are_spelled_out),
        cmocka_unit_test(any_bytes_become_safe_text),
        cmocka_unit_test(numbers_read_well),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
