#include "import/collect/address_space.h"
#include "tests/support/unit.h"

enum {
    PAGES = 64,
    STEPS = 300
};

/* What each address holds, kept the slow way: its file offset, or 0 if it is unmapped. */
typedef struct {
    uint64_t offsets[PAGES];
} Model;

TEST(every_earlier_space_still_agrees_with_its_model)
{
    static Model models[STEPS];
    const AddressSpace *spaces[STEPS] = {NULL};
    Arena arena = {0};
    uint64_t seed = 7;
    for (size_t step = 1; step < STEPS; step++) {
        size_t parent = unit_random(&seed, 8) ? step - 1 : unit_random(&seed, step);
        uint64_t start = unit_random(&seed, PAGES), size = unit_random(&seed, 12);
        Mapping mapping = {start, MIN(start + size, PAGES), step * 1000, .module = NULL};
        spaces[step] = address_space_map(&arena, spaces[parent], mapping);
        models[step] = models[parent];
        for (uint64_t address = start; address < mapping.end; address++)
            models[step].offsets[address] = mapping.file_offset + address - start;
    }
    for (size_t step = 0; step < STEPS; step++) {
        for (uint64_t address = 0; address < PAGES; address++) {
            const Mapping *found = address_space_find(spaces[step], address);
            assert_int_equal(found ? found->file_offset + address - found->start : 0,
                             models[step].offsets[address]);
        }
    }
    arena_free(&arena);
}

TEST(a_repeated_mapping_changes_nothing)
{
    Arena arena = {0};
    const AddressSpace *space =
        address_space_map(&arena, NULL, (Mapping){100, 200, 0, .module = NULL});
    assert_ptr_equal(address_space_map(&arena, space, (Mapping){120, 150, 20, .module = NULL}),
                     space);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_earlier_space_still_agrees_with_its_model),
        cmocka_unit_test(a_repeated_mapping_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
