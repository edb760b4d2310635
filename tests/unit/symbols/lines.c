#include "base/buffer.h"
#include "symbols/dwarf/line_table.h"
#include "tests/support/unit.h"

/* A DWARF 4 table, little-endian. Its rows: 0x1000 a.c:1, 0x1004 a.c:3, 0x1008 b.h:13, the end at
 * 0x1010; and a sequence of dropped code from 0 to 0x3000. */
static const char TABLE[] = "\x58\0\0\0\4\0\x2b\0\0\0"
                            "\1\1\1\xfb\x0e\x0d\0\1\1\1\1\0\0\0\1\0\0\1"
                            "../inc/.\0\0"
                            "a.c\0\0\0\0"
                            "b.h\0\1\0\0\0"
                            "\0\5\2\0\0\0\0\1\2\x80\x60\0\1\1"
                            "\0\x09\2\0\x10\0\0\0\0\0\0\1\x4c\4\2\3\x0a\2\4\1\2\x08\0\1\1";

enum {
    PLACES = 6
};
static const uint64_t ADDRESSES[PLACES] = {0xfff, 0x1000, 0x1003, 0x1004, 0x100f, 0x1010};

static LineTable resolve(const void *bytes, size_t size, CodePlace *places)
{
    LineSections sections = {.lines = cursor_over(bytes, size, false)};
    LineTable table = line_table_read(&sections, 0, "/top/src");
    CodePlace *pointers[PLACES];
    for (size_t at = 0; at < PLACES; at++) {
        places[at] = (CodePlace){.address = ADDRESSES[at]};
        pointers[at] = &places[at];
    }
    line_table_resolve(&table, 0x800, ADDRESSES, pointers, PLACES);
    return table;
}

TEST(rows_reach_to_the_next_and_no_further)
{
    CodePlace places[PLACES];
    LineTable table = resolve(TABLE, sizeof TABLE - 1, places);
    const uint32_t lines[PLACES] = {0, 1, 1, 3, 13, 0};
    for (size_t at = 0; at < PLACES; at++)
        assert_int_equal(places[at].line, lines[at]);
    assert_string_equal(places[3].file, "/top/src/a.c");
    assert_string_equal(places[4].file, "/top/inc/b.h");
    assert_null(places[5].file);
    assert_null(line_table_path(&table, 0));
    assert_null(line_table_path(&table, 3));
    line_table_free(&table);
}

TEST(a_table_that_is_zeroed_between_two_uses_does_not_hang)
{
    char bytes[sizeof TABLE];
    CodePlace places[PLACES], *first = places;
    LineTable table = resolve(memcpy(bytes, TABLE, sizeof bytes), sizeof bytes - 1, places);
    memset(bytes, 0, sizeof bytes);
    line_table_resolve(&table, 0x800, &ADDRESSES[4], &first, 1);
    assert_int_equal(first->line, 1);
    line_table_free(&table);
}

TEST(a_long_sequence_answers_in_any_order)
{
    enum {
        ROWS = 1000,
        HEADER_SIZE = 53,
        NEXT_LINE_4_BYTES_ON = 0x4b
    };
    static const char start[] = "\0\5\2\0\x10\0\0\1", end[] = "\2\4\0\1\1";
    AUTO_BUFFER Buffer bytes = {0};
    buffer_append(&bytes, TABLE, HEADER_SIZE);
    buffer_append(&bytes, start, sizeof start - 1);
    for (int row = 1; row < ROWS; row++)
        buffer_add_char(&bytes, NEXT_LINE_4_BYTES_ON);
    buffer_append(&bytes, end, sizeof end - 1);
    bytes.data[0] = (char)(bytes.length - 4);
    bytes.data[1] = (char)((bytes.length - 4) >> 8);
    LineSections sections = {.lines = cursor_over(bytes.data, bytes.length, false)};
    LineTable table = line_table_read(&sections, 0, "/top/src");

    /* 997 is prime, so this visits every offset, and some past the end. */
    for (uint64_t round = 0, span = 4 * ROWS + 8; round < span; round++) {
        uint64_t offset = round * 997 % span, address = 0x1000 + offset;
        CodePlace place = {0}, *pointer = &place;
        line_table_resolve(&table, 0x800, &address, &pointer, 1);
        assert_int_equal(place.line, offset / 4 < ROWS ? offset / 4 + 1 : 0);
    }
    line_table_free(&table);
}

TEST(a_damaged_table_gives_no_line_without_a_file)
{
    uint64_t seed = 7;
    for (int round = 0; round < 20000; round++) {
        char bytes[sizeof TABLE - 1];
        memcpy(bytes, TABLE, sizeof bytes);
        bytes[4] = (char)(2 + round % 4);
        for (int change = 0; change < 3; change++)
            bytes[unit_random(&seed, sizeof bytes)] = (char)unit_random(&seed, 256);
        CodePlace places[PLACES];
        LineTable table = resolve(bytes, sizeof bytes, places);
        for (size_t at = 0; at < PLACES; at++)
            assert_true(places[at].file || !places[at].line);
        line_table_free(&table);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_reach_to_the_next_and_no_further),
        cmocka_unit_test(a_table_that_is_zeroed_between_two_uses_does_not_hang),
        cmocka_unit_test(a_long_sequence_answers_in_any_order),
        cmocka_unit_test(a_damaged_table_gives_no_line_without_a_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
