#include "annotate/md5.h"

#include "base/buffer.h"
#include "tests/support/unit.h"

#include <string.h>

static void expect_sum(const char *text, const char *hex)
{
    AUTO_BUFFER Buffer spelled = {0};
    Md5 sum = md5_of(text, strlen(text));
    for (size_t at = 0; at < sizeof sum.bytes; at++)
        buffer_format(&spelled, "%02x", sum.bytes[at]);
    assert_string_equal(spelled.data, hex);
}

/* The lengths are those around which the padding takes another block. The sums are md5sum's. */
TEST(sums_match_md5sum)
{
    char text[129] = {0};
    static const struct {
        size_t length;
        const char *hex;
    } cases[] = {
        {0, "d41d8cd98f00b204e9800998ecf8427e"},   {55, "04364420e25c512fd958a70738aa8f72"},
        {56, "668a72d5ba17f08e62dabcafad6db14b"},  {64, "c1bb4f81d892b2d57947682aeb252456"},
        {128, "d69cb61a6ee87200676eb0d4b90edbcb"},
    };
    for (size_t at = 0; at < COUNT_OF(cases); at++) {
        memset(text, 'x', cases[at].length);
        expect_sum(text, cases[at].hex);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(sums_match_md5sum)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
