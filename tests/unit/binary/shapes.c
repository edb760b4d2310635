#include "binary/die_shape.h"
#include "tests/support/unit.h"

#include <dwarf.h>
#include <fcntl.h>
#include <unistd.h>

static void compare_children(DieShapes *shapes, Dwarf_Die *parent)
{
    Dwarf_Die ours, theirs;
    for (bool more = dwarf_child(parent, &ours) == 0 && dwarf_child(parent, &theirs) == 0; more;) {
        assert_ptr_equal(ours.addr, theirs.addr);
        DieShape shape = die_shape(shapes, &ours);
        assert_int_equal(shape.tag, dwarf_tag(&theirs));
        assert_int_equal(shape.has_children, dwarf_haschildren(&theirs));
        compare_children(shapes, &theirs);
        more = dwarf_siblingof(&theirs, &theirs) == 0;
        assert_int_equal(die_shape_next(shapes, shape, &ours), more);
    }
}

TEST(shapes_step_through_this_program_as_libdw_does)
{
    int descriptor = open("/proc/self/exe", O_RDONLY | O_CLOEXEC);
    assert_true(descriptor >= 0);
    Dwarf *dwarf = dwarf_begin(descriptor, DWARF_C_READ);
    bool has_debug_info = dwarf;
    Dwarf_Die die;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
        DieShapes shapes;
        die_shapes_init(&shapes, &die);
        compare_children(&shapes, &die);
    }
    dwarf_end(dwarf);
    close(descriptor);
    if (!has_debug_info)
        skip();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_step_through_this_program_as_libdw_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
