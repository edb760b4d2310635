#include "symbols/dwarf/die.h"
#include "tests/support/unit.h"

#include <dwarf.h>
#include <fcntl.h>
#include <unistd.h>

/* Returns whether the walk is still to enter the last DIE that it met. */
static bool compare_children(DieWalk *walk, Dwarf_Die *parent, size_t depth, unsigned *turn)
{
    bool descend = true;
    Dwarf_Die theirs;
    for (int end = dwarf_child(parent, &theirs); !end; end = dwarf_siblingof(&theirs, &theirs)) {
        assert_true(die_walk_next(walk, descend));
        assert_ptr_equal(walk->address, theirs.addr);
        assert_int_equal(walk->depth, depth);
        assert_int_equal(walk->shape->tag, dwarf_tag(&theirs));
        descend = ++*turn % 3 && compare_children(walk, &theirs, depth + 1, turn);
    }
    return descend;
}

TEST(a_walk_steps_through_this_program_as_libdw_does)
{
    int descriptor = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    assert_true(descriptor >= 0);
    Dwarf *dwarf = dwarf_begin(descriptor, DWARF_C_READ);
    bool has_debug_info = dwarf;
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
        SCOPED(die_walk_close) DieWalk walk = die_walk_open(&die);
        assert_false(die_walk_next(&walk, compare_children(&walk, &die, 1, &(unsigned){0})));
    }
    dwarf_end(dwarf);
    close(descriptor);
    if (!has_debug_info)
        skip();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_walk_steps_through_this_program_as_libdw_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
