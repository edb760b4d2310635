#include "symbols/elf/range_index.h"
#include "symbols/elf/symbol_table.h"
#include "tests/support/unit.h"

TEST(the_highest_rank_wins_everywhere)
{
    enum {
        RANGES = 40,
        SPACE = 300
    };
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        AUTO_VEC RangeIndex index = {0};
        uint64_t painted[2 * SPACE] = {0};
        for (uint64_t rank = 1; rank <= RANGES; rank++) {
            uint64_t start = unit_random(&seed, SPACE);
            uint64_t end = start + unit_random(&seed, round % 2 ? 10 : SPACE);
            range_index_add(&index, (Range){start, end, rank, rank});
            for (uint64_t at = start; at < end; at++)
                painted[at] = rank;
        }
        range_index_finish(&index);
        for (uint64_t at = 0; at < COUNT_OF(painted); at++) {
            const Range *found = range_index_find(&index, at);
            assert_int_equal(found ? found->value : 0, painted[at]);
        }
    }
}

static SymbolTable table_of(const Symbol *symbols, size_t count)
{
    SymbolTable table = {0};
    for (size_t at = 0; at < count; at++)
        vec_push(&table.symbols, symbols[at]);
    symbol_table_finish(&table);
    return table;
}

TEST(aliases_put_the_public_name_first)
{
    const Symbol symbols[] = {
        {.name = "__libc_malloc", .start = 16, .end = 32, .is_global = true},
        {.name = "malloc", .start = 16, .end = 32},
        {.name = "malloc", .start = 16, .end = 32, .is_global = true},
        {.name = "label", .start = 16, .end = 999, .size_is_guess = true},
    };
    SymbolTable table = table_of(symbols, COUNT_OF(symbols));
    const Symbol *found = symbol_table_at(&table, 31);
    assert_string_equal(found->name, "malloc");
    assert_true(found->is_global);
    assert_int_equal(found->aliases, 3);
    assert_ptr_equal(symbol_table_named(&table, "__libc_malloc"), found + 1);
    assert_null(symbol_table_at(&table, 32));
    assert_null(symbol_table_at(&table, 15));
    symbol_table_free(&table);
}

TEST(a_label_neither_splits_a_function_nor_outlives_the_next)
{
    const Symbol symbols[] = {
        {.name = "sized", .start = 10, .end = 30},
        {.name = "inside", .start = 20, .end = 999, .size_is_guess = true},
        {.name = "assembly", .start = 40, .end = 999, .size_is_guess = true},
        {.name = "sized", .start = 50, .end = 60, .is_global = true},
    };
    SymbolTable table = table_of(symbols, COUNT_OF(symbols));
    assert_string_equal(symbol_table_at(&table, 25)->name, "sized");
    assert_null(symbol_table_at(&table, 35));
    assert_string_equal(symbol_table_at(&table, 49)->name, "assembly");
    assert_null(symbol_table_at(&table, 60));
    assert_int_equal(symbol_table_named(&table, "sized")->start, 50);
    assert_true(symbol_table_has_namesakes(&table, "sized"));
    assert_false(symbol_table_has_namesakes(&table, "assembly"));
    symbol_table_free(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_highest_rank_wins_everywhere),
        cmocka_unit_test(aliases_put_the_public_name_first),
        cmocka_unit_test(a_label_neither_splits_a_function_nor_outlives_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
