#include "ui/terminal/grid.h"
#include "base/text.h"
#include "tests/support/unit.h"
#include "ui/widgets/document.h"

static Grid grid;

static Pen fresh_pen(int width, bool ascii)
{
    grid.ascii = ascii;
    grid_resize(&grid, width, 3);
    return pen_at(canvas_of(&grid), 0, 0);
}

static void assert_row(int y, const char *expected)
{
    AUTO_BUFFER Buffer text = {0};
    grid_row_text(&grid, y, &text);
    assert_string_equal(buffer_text(&text), expected);
}

TEST(text_is_clipped_to_its_canvas)
{
    Pen pen = fresh_pen(10, false);
    Canvas part = canvas_part(pen.canvas, 2, 1, 4, 1);
    pen_text(&(Pen){part, -2, 0}, STYLE_HOT, "abcdefghij");
    pen_text(&(Pen){part, 0, 1}, STYLE_HOT, "below");
    assert_row(0, "");
    assert_row(1, "  cdef");
    assert_row(2, "");
    assert_int_equal(grid_cell(&grid, 2, 1)->style, STYLE_HOT);
    assert_int_equal(grid_cell(&grid, 6, 1)->style, STYLE_PLAIN);
}

TEST(wide_characters_are_whole_or_absent)
{
    if (text_width("日") != 2)
        skip(); /* no C.UTF-8 locale, as under an emulator */
    Pen pen = fresh_pen(5, false);
    pen_text(&pen, STYLE_PLAIN, "日本語");
    assert_row(0, "日本");
    pen_text(&(Pen){pen.canvas, 1, 0}, STYLE_PLAIN, "xy");
    assert_row(0, " xy");
    pen_text(&(Pen){pen.canvas, -1, 1}, STYLE_PLAIN, "日本e\u0301");
    assert_row(1, " 本e\u0301");
}

TEST(control_characters_never_reach_a_cell)
{
    Pen pen = fresh_pen(20, false);
    pen_text(&pen, STYLE_PLAIN, "a\033[2J\tb\xff\xc2\x9b\n");
    assert_row(0, "a?[2J b???");
}

TEST(ascii_twins_keep_the_width)
{
    Pen pen = fresh_pen(20, true);
    pen_text(&pen, STYLE_PLAIN, "├─▾ ▸ █ !↻ é.");
    assert_row(0, "|-- + # !@ ?.");
}

TEST(fitting_cuts_where_asked)
{
    Pen pen = fresh_pen(20, false);
    pen_fitted(&pen, STYLE_PLAIN, "abcdefghij", 7, CUT_END);
    pen_fitted(&(Pen){pen.canvas, 0, 1}, STYLE_PLAIN, "abcdefghij", 7, CUT_FRONT);
    pen_fitted(&(Pen){pen.canvas, 0, 2}, STYLE_PLAIN, "abcdefghij", 7, CUT_MIDDLE);
    assert_row(0, "abcdef…");
    assert_row(1, "…efghij");
    assert_row(2, "ab…ghij");
}

TEST(fitted_text_never_passes_its_width)
{
    static const char *const pieces[] = {"a", "日", "e\u0301", " "};
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        AUTO_BUFFER Buffer text = {0};
        for (uint64_t left = unit_random(&seed, 12); left; left--)
            buffer_add(&text, pieces[unit_random(&seed, COUNT_OF(pieces))]);
        int width = (int)unit_random(&seed, 12);
        Pen pen = fresh_pen(30, false);
        pen_fitted(&pen, STYLE_PLAIN, buffer_text(&text), width, (Ellipsis)unit_random(&seed, 3));
        assert_in_range(pen.x, 0, width);
    }
}

TEST(bars_fill_in_eighths)
{
    Pen pen = fresh_pen(20, false);
    pen_bar(&pen, STYLE_BAR, 0.625, 4);
    pen_bar(&pen, STYLE_BAR, 7, 2);
    pen_percent(&pen, 0.625);
    assert_row(0, "██▌ ██ 62.5%");
}

TEST(documents_wrap_at_spaces_and_under_their_labels)
{
    AUTO_DOCUMENT Document document = {0};
    AUTO_VEC Passages rows = {0};
    document_entry(&document, "k", "one two three");
    document_entry(&document, "key", "x");
    document_wrap(&document, 14, &rows);
    assert_int_equal(rows.count, 3);
    Pen pen = fresh_pen(14, false);
    for (; pen.y < 3; pen.y++)
        passage_draw(&rows.items[pen.y], pen);
    assert_row(0, "k    one two");
    assert_row(1, "     three");
    assert_row(2, "key  x");
}

TEST(wrapping_ends_at_any_width)
{
    AUTO_DOCUMENT Document document = {0};
    AUTO_VEC Passages rows = {0};
    document_text(&document, STYLE_PLAIN, "   日本 語\n\nx");
    for (int width = -2; width < 8; width++) {
        document_wrap(&document, width, &rows);
        assert_in_range(rows.count, 3, 8);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_clipped_to_its_canvas),
        cmocka_unit_test(wide_characters_are_whole_or_absent),
        cmocka_unit_test(control_characters_never_reach_a_cell),
        cmocka_unit_test(ascii_twins_keep_the_width),
        cmocka_unit_test(fitting_cuts_where_asked),
        cmocka_unit_test(fitted_text_never_passes_its_width),
        cmocka_unit_test(bars_fill_in_eighths),
        cmocka_unit_test(documents_wrap_at_spaces_and_under_their_labels),
        cmocka_unit_test(wrapping_ends_at_any_width),
    };
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    grid_free(&grid);
    return failed;
}
