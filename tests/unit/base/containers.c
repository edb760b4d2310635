#include "base/bisect.h"
#include "base/cursor.h"
#include "base/interner.h"
#include "base/os/parallel.h"
#include "base/os/thread_pool.h"
#include "tests/support/unit.h"

TEST(map_agrees_with_an_array)
{
    enum {
        KEYS = 5000
    };
    static uint32_t expected[KEYS];
    Map map = {0};
    uint64_t seed = 1;
    for (uint32_t step = 1; step < 4 * KEYS; step++) {
        uint64_t key = unit_random(&seed, KEYS);
        expected[key] = step;
        map_put(&map, key << 40, step);
    }
    for (uint64_t key = 0; key < KEYS; key++)
        assert_int_equal(map_get(&map, key << 40), expected[key]);
    map_free(&map);
}

TEST(interner_numbers_keys_in_order_of_first_sight)
{
    Interner interner = {0};
    bool is_new;
    assert_int_equal(interner_add_string(&interner, "a", &is_new), 1);
    assert_true(is_new);
    assert_int_equal(interner_add(&interner, "a\0", 2, NULL), 2);
    assert_int_equal(interner_add_string(&interner, "a", &is_new), 1);
    assert_false(is_new);
    assert_int_equal(interner_find(&interner, "b", 1), 0);
    assert_string_equal(interner_key(&interner, 1), "a");
    interner_free(&interner);
}

TEST(cursor_stops_at_the_end)
{
    Cursor cursor = cursor_over("\1\2\3ab", 5, __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);
    assert_int_equal(cursor_u16(&cursor), 0x0102);
    assert_int_equal(cursor_u8(&cursor), 3);
    assert_false(cursor.overrun);
    assert_string_equal(cursor_string(&cursor), "");
    assert_true(cursor.overrun);

    cursor = cursor_over("12345678", 8, false);
    assert_null(cursor_take_array(&cursor, (1ULL << 61) + 1, 8));
}

static void count_visit(void *visits, size_t index, unsigned worker)
{
    ((unsigned *)visits)[index] += worker < 4;
}

TEST(parallel_for_visits_each_index_once)
{
    unsigned visits[1000] = {0};
    parallel_for(COUNT_OF(visits), 4, count_visit, visits);
    for (size_t at = 0; at < COUNT_OF(visits); at++)
        assert_int_equal(visits[at], 1);
}

static void append_count(void *numbers)
{
    U64Vec *vec = numbers;
    size_t count = vec->count;
    vec_push(vec, count);
}

TEST(a_pool_finishes_what_is_waited_for_or_must_run)
{
    for (unsigned limit = 0; limit <= 1; limit++) {
        AUTO_VEC U64Vec numbers = {0};
        ThreadPool pool = {.limit = limit};
        for (int count = 0; count < 500; count++) {
            thread_pool_add(&pool, (PoolJob){append_count, &numbers, false});
            thread_pool_wait(&pool, 3);
        }
        thread_pool_wait(&pool, 0);
        assert_int_equal(numbers.count, 500);
        thread_pool_add(&pool, (PoolJob){append_count, &numbers, true});
        if (!limit)
            thread_pool_add(&pool, (PoolJob){append_count, &numbers, false});
        thread_pool_close(&pool);
        assert_int_equal(numbers.count, 501);
    }
}

TEST(bisect_finds_the_first_that_is_not_before)
{
    for (size_t count = 0; count < 9; count++)
        for (size_t wanted = 0; wanted < 6; wanted++)
            assert_int_equal(BISECT(at, count, at / 2 < wanted), MIN(2 * wanted, count));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(map_agrees_with_an_array),
        cmocka_unit_test(interner_numbers_keys_in_order_of_first_sight),
        cmocka_unit_test(cursor_stops_at_the_end),
        cmocka_unit_test(parallel_for_visits_each_index_once),
        cmocka_unit_test(a_pool_finishes_what_is_waited_for_or_must_run),
        cmocka_unit_test(bisect_finds_the_first_that_is_not_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
