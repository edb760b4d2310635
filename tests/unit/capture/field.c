#include "import/dataflow/value.h"
#include "tests/support/unit.h"

#define MEMBER(name, of, offset, size)                                                             \
    {                                                                                              \
        name, NULL, &(of), offset, size, 0, MEMBER_FIELD                                           \
    }
#define RECORD(name, size, list)                                                                   \
    {                                                                                              \
        TYPE_RECORD, name, size, .members = { list, COUNT_OF(list) }                               \
    }

static Type int_type = {TYPE_SCALAR, "int", .size = 4}, byte_type = {TYPE_SCALAR, "u8", .size = 1};
static Type ints = {TYPE_ARRAY, "", 40, .target = &int_type};

/* struct Table { int count; (a hole); int first[10], second[10]; } */
static const Member table_members[] = {
    MEMBER("count", int_type, 0, 4), MEMBER("first", ints, 8, 40), MEMBER("second", ints, 48, 40)};
static Type table = RECORD("Table", 88, table_members);

static Type byte_pointer = {TYPE_POINTER, "", 8, .target = &byte_type};
static const Member inner_members[] = {MEMBER("ptr", byte_pointer, 0, 8)};
static Type raw_inner = RECORD("RawVecInner<Global>", 8, inner_members);
static const Member raw_members[] = {MEMBER("inner", raw_inner, 0, 8)};
static Type raw_vec = {TYPE_RECORD, "RawVec<Table>", 8, .target = &table,
                       .members = {raw_members, 1}};

/* NULL stands for unknown. */
static void expect_path(Pointee place, uint64_t size, const char *expected)
{
    AUTO_BUFFER Buffer path = {0};
    FieldMatch match;
    assert_int_equal(field_find(place, size, &match, &path), expected != NULL);
    assert_string_equal(buffer_text(&path), expected ? expected : "");
}

TEST(what_does_not_fit_is_unknown)
{
    expect_path((Pointee){&table, .offset = 0}, 4, "count");
    expect_path((Pointee){&table, .offset = 4}, 4, NULL);
    expect_path((Pointee){&table, .offset = -8}, 4, NULL);
    expect_path((Pointee){&table, .offset = 88}, 4, NULL);
    expect_path((Pointee){&table, .stride = 4}, 4, NULL);
    expect_path((Pointee){.type = &byte_type}, 8, NULL);
}

TEST(a_stride_shows_an_array)
{
    expect_path((Pointee){&table, .offset = 88, .stride = 176}, 4, "count");
    expect_path((Pointee){&table, .offset = 88, .stride = 176, .alone = true}, 4, NULL);
    expect_path((Pointee){&table, .offset = 48, .stride = 4}, 4, "second[]");
}

TEST(a_displaced_index_is_not_taken_for_the_array_before)
{
    expect_path((Pointee){&table, .offset = 44, .stride = 4}, 4, NULL);
    expect_path((Pointee){&table, .offset = 44, .stride = 4, .anchored = true}, 4, "first[]");
}

TEST(an_offset_that_is_folded_into_the_index_counts)
{
    Value index = value_add(value_unknown(), value_exact(VALUE_NUMBER, 10));
    Value first = value_pointer((Pointee){&table, .offset = 8});
    expect_path(value_pointee(value_add(first, value_scale(index, 4))), 4, "second[]");
}

TEST(a_choice_between_two_arrays_names_neither)
{
    Value first = value_pointer((Pointee){&table, .offset = 8});
    Value second = value_pointer((Pointee){&table, .offset = 48});
    expect_path(value_pointee(value_join(first, second, false)), 4, NULL);
    expect_path(value_pointee(value_join(second, first, false)), 4, NULL);
}

TEST(a_vec_points_at_its_parameter_and_never_at_bytes)
{
    FieldMatch match;
    assert_true(field_find((Pointee){.type = &raw_vec}, 8, &match, NULL));
    assert_ptr_equal(match.pointee.type, &table);
    assert_int_equal(match.pointee.stride, table.size);
    assert_true(field_find((Pointee){.type = &raw_inner}, 8, &match, NULL));
    assert_null(match.pointee.type);
}

TEST(a_type_that_contains_itself_ends)
{
    static Type knot;
    static const Member members[] = {MEMBER("a", knot, 0, 8), MEMBER("b", knot, 0, 8)};
    knot = (Type)RECORD("Knot", 8, members);
    expect_path((Pointee){.type = &knot}, 8, NULL);
    assert_false(field_holds((Pointee){.type = &knot}, &int_type));
}

/* Runs random arithmetic on a known number and on its description side by side. */
TEST(arithmetic_keeps_the_true_remainder)
{
    uint64_t seed = 7;
    for (int round = 0; round < 2000; round++) {
        int64_t numbers[6] = {(int64_t)unit_random(&seed, 100)};
        Value values[6] = {value_unknown()};
        values[0].symbol = 1;
        for (size_t at = 1; at < COUNT_OF(values); at++) {
            size_t a = unit_random(&seed, at), b = unit_random(&seed, at);
            int64_t constant = (int64_t)unit_random(&seed, 17) - 4;
            const int64_t results[] = {numbers[a] + numbers[b], numbers[a] - numbers[b],
                                       numbers[a] * constant, numbers[a] + constant, numbers[b]};
            const Value descriptions[] = {value_add(values[a], values[b]),
                                          value_subtract(values[a], values[b]),
                                          value_scale(values[a], constant),
                                          value_add(values[a], value_exact(VALUE_NUMBER, constant)),
                                          value_join(values[a], values[b], constant & 1)};
            size_t choice = unit_random(&seed, COUNT_OF(results));
            numbers[at] = results[choice];
            values[at] = descriptions[choice];
            int64_t rest = numbers[at] - values[at].offset;
            assert_int_equal(values[at].stride ? rest % values[at].stride : rest, 0);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_does_not_fit_is_unknown),
        cmocka_unit_test(a_stride_shows_an_array),
        cmocka_unit_test(a_displaced_index_is_not_taken_for_the_array_before),
        cmocka_unit_test(an_offset_that_is_folded_into_the_index_counts),
        cmocka_unit_test(a_choice_between_two_arrays_names_neither),
        cmocka_unit_test(a_vec_points_at_its_parameter_and_never_at_bytes),
        cmocka_unit_test(a_type_that_contains_itself_ends),
        cmocka_unit_test(arithmetic_keeps_the_true_remainder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
