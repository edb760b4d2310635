#include "ui/browser/outline_draw.h"

#include "base/memory.h"
#include "ui/browser/cells.h"
#include "ui/browser/subject.h"

enum {
    INDENT = 2,
    NAME_ROOM = 36, /* what the cursor's name is sure of, where the screen has it */
    WRITTEN_WIDTH = 120,
    LIMIT_WRITTEN_ROWS = 10000,
};

/* Only a parent of several indents its children, so depth costs width only where a tree forks. */
typedef struct {
    VEC(bool) continues; /* for each fork above the row, innermost first: whether more follows */
    bool is_branch;      /* the innermost fork is the row's own parent */
} Guides;

static void find_guides(Outline *outline, Row row, Guides *guides)
{
    guides->continues.count = 0;
    guides->is_branch = row & ROW_REST;
    if (row & ROW_REST)
        vec_push(&guides->continues, false);
    for (NodeId node = row_node(row), top = outline_top(outline); node != top;) {
        NodeId parent = tree_parent(outline->tree, node);
        Children siblings = tree_children(outline->tree, parent);
        if (outline_is_passed(outline, parent)) {
            row = node == row ? parent : row;
        } else if (siblings.count > 1) {
            guides->is_branch |= node == row;
            vec_push(&guides->continues, siblings.items[siblings.count - 1] != node);
        }
        node = parent;
    }
}

static void draw_guides(Pen *pen, const Guides *guides, int outdent)
{
    size_t count = guides->continues.count, skipped = (size_t)outdent / INDENT;
    if (skipped)
        pen_text(pen, STYLE_PLAIN, count < skipped ? "◀ " : "… ");
    for (size_t level = count - MIN(count, skipped); level-- && pen_room(pen);) {
        bool continues = guides->continues.items[level];
        if (!level && guides->is_branch)
            pen_text(pen, STYLE_PLAIN, continues ? "├─" : "└─");
        else
            pen_text(pen, STYLE_PLAIN, continues ? "│ " : "  ");
    }
}

static void mark_node(RowEnd *end, const Browser *browser, const Tree *tree, NodeId id)
{
    const Node *node = &tree->nodes.items[id];
    bool suspicious = node->marks & MARK_SUSPICIOUS;
    if (browser->marks_recursion && node->marks & (MARK_RECURSIVE | MARK_SUSPICIOUS)) {
        row_end_mark(end, suspicious ? STYLE_SUSPICIOUS : STYLE_RECURSION, suspicious ? "!↻" : "↻");
        if (suspicious && end->style != STYLE_MATCH)
            end->style = STYLE_SUSPICIOUS;
    }
    if (node->recursion_depth)
        row_end_mark(end, STYLE_RECURSION, "%sdepth %u", browser->marks_recursion ? "" : "↻ ",
                     node->recursion_depth);
    row_end_mark(end, node->marks & MARK_INFERRED ? STYLE_FILTER : STYLE_FAINT, "%s",
                 marks_text(node->marks));
    if (node->marks & MARK_REPAIRED && node->verdicts & 1 << VERDICT_SKID)
        row_end_mark(end, STYLE_FILTER, "(moved)");
    if (node->hidden)
        row_end_mark(end, STYLE_BAR, "⋯%u", node->hidden);
    if (!tree->inverted && browser_note_at(browser, id))
        row_end_mark(end, STYLE_NOTE, "✎ note");
}

static void mark_passed_callers(RowEnd *end, const Outline *outline, NodeId node)
{
    unsigned count = 0;
    while (outline_is_passed(outline, node = tree_parent(outline->tree, node)))
        count++;
    if (count)
        row_end_mark(end, STYLE_FAINT, "(via %u call%s)", count, count > 1 ? "s" : "");
}

static void describe_node(RowEnd *end, Buffer *aside, const Browser *browser, Tree *tree,
                          NodeId node)
{
    Subject subject = subject_of_node(tree, node);
    end->name = hierarchy_name(tree, node);
    end->style = label_style(browser, subject.label);
    mark_node(end, browser, tree, node);
    if (end->style == STYLE_SUSPICIOUS) {
        buffer_format(aside, "suspicious: press %s", browser_key(browser, REQUEST_WHY).text);
        end->aside_style = STYLE_SUSPICIOUS;
    } else {
        place_text(subject.analysis->profile, subject_module(&subject), subject_place(&subject),
                   aside);
    }
    end->aside = buffer_text(aside);
}

static ViewColumns columns_of(const Outline *outline)
{
    return (ViewColumns){outline->tree->inverted ? share_columns : total_and_self_columns,
                         PART_TOTAL, false, NULL};
}

static void draw_row(Outline *outline, const Browser *browser, Canvas canvas, Row row,
                     Guides *guides)
{
    Tree *tree = outline->tree;
    NodeId node = row_node(row);
    AUTO_BUFFER Buffer text = {0}, aside = {0};
    RowEnd end = {.selected = row == outline->cursor,
                  .uncut = outline->scroll > 0,
                  .aside_style = STYLE_FAINT};
    Pen pen = pen_at(canvas, 1, 0);
    Cut cut = row & ROW_REST ? outline_cut(outline, node) : (Cut){0};
    NodeId top = outline_top(outline), parent = row & ROW_REST ? node : tree_parent(tree, node);
    Amount whole = hierarchy_whole(tree, browser, top, parent);
    Values wholes = tree_values(tree, browser->numbers == NUMBERS_OF_ZOOM ? top : parent);
    ViewColumns columns = columns_of(outline);
    columns.wholes = browser->numbers == NUMBERS_OF_ALL ? NULL : &wholes;
    if (row & ROW_REST) {
        AUTO_FREE Value *others = tree_cut_others(tree, cut);
        columns_draw(&pen, browser, columns, &(Values){.total = cut.rest, .others = others}, whole);
        buffer_format(
            &text, "[%zu more, below %.3g%%]", cut.rest_count,
            outline_cut_percent(outline, node) *
                amount_percent(tree->nodes.items[0].total, browser->analysis->selection.sum) / 100);
        end.name = buffer_text(&text);
        /* What the screen had no room for, unlike what the user chose to gather, may be heavy. */
        NodeId heaviest = tree_children(tree, node).items[cut.shown.count];
        if (outline_cut_percent(outline, node) > outline->min_percent)
            buffer_format(&aside, "%s, …", tree_name(tree, heaviest));
        end.aside = buffer_text(&aside);
    } else {
        Values values = tree_values(tree, node);
        columns_draw(&pen, browser, columns, &values, whole);
        mark_passed_callers(&end, outline, node);
        describe_node(&end, &text, browser, tree, node);
    }
    pen = pen_at(canvas_part(canvas, pen.x, 0, canvas.width, 1), -outline->scroll, 0);
    find_guides(outline, row, guides);
    draw_guides(&pen, guides, outline->outdent);
    pen_text(&pen, STYLE_PLAIN,
             row & ROW_REST                   ? "▸ "
             : outline_is_open(outline, node) ? "▾ "
             : tree_has_children(tree, node)  ? "▸ "
                                              : "• ");
    row_end_draw(&end, canvas, pen);
}

/* Returns the width left for the tree. */
static int draw_headings(const Outline *outline, const Browser *browser, Canvas canvas,
                         const char *caption)
{
    Pen pen = pen_at(canvas, 1, 0);
    columns_draw_headings(&pen, browser, columns_of(outline));
    int room = pen_room(&pen);
    if (outline->zooms.count) {
        pen_format(&pen, STYLE_FILTER, "zoomed in: %s goes back",
                   browser_key(browser, REQUEST_BACK).text);
    } else {
        pen_fitted(&pen, STYLE_FAINT, caption, room, CUT_END);
    }
    return room;
}

static int indent_of(Outline *outline, Row row, Guides *guides)
{
    find_guides(outline, row, guides);
    return INDENT * (int)guides->continues.count;
}

/* Changes seldom and in big steps, so that most keys leave the other rows alone. */
static void keep_name_in_view(Outline *outline, int width, bool jumped, Guides *guides)
{
    int indent = indent_of(outline, outline->cursor, guides), least = indent;
    int most = MAX(2 * INDENT, width - MIN(NAME_ROOM, width * 2 / 3));
    bool lost =
        indent - outline->outdent > most || (outline->outdent && indent <= outline->outdent);
    if (!lost && !jumped)
        return;
    VEC_EACH (row, &outline->rows) {
        int other = indent_of(outline, *row, guides);
        least = MIN(least, other);
    }
    int outdent =
        indent <= most / 2 ? 0 : MAX(least - INDENT, indent - (jumped ? most * 2 / 3 : most / 3));
    outline->outdent = outdent > INDENT ? outdent / INDENT * INDENT : 0;
}

void outline_draw(Outline *outline, const Browser *browser, Canvas canvas, const char *caption)
{
    Canvas headings = canvas_take_top(&canvas, canvas.height > 1);
    int width = draw_headings(outline, browser, headings, caption);
    Guides guides = {0};
    bool jumped = outline->scrolling != SCROLL_LEAST || width != outline->width;
    outline->width = width;
    outline_lay_out(outline, canvas.height);
    keep_name_in_view(outline, width, jumped, &guides);
    for (int y = 0; y < (int)outline->rows.count; y++)
        draw_row(outline, browser, canvas_part(canvas, 0, y, canvas.width, 1),
                 outline->rows.items[y], &guides);
    vec_free(&guides.continues);
}

void outline_write(Browser *browser, void *state, Buffer *out)
{
    Outline plain = outline_copy(state);
    plain.scroll = plain.outdent = 0;
    plain.cursor = ROW_NONE;
    Grid grid = {.ascii = browser->screen.grid.ascii};
    Guides guides = {0};
    grid_resize(&grid, WRITTEN_WIDTH, 1);
    draw_headings(&plain, browser, canvas_of(&grid), "");
    Row row = outline_top(&plain);
    for (int count = 0;; count++, row = outline_next(&plain, row)) {
        grid_row_text(&grid, 0, out);
        buffer_add_char(out, '\n');
        if (row == ROW_NONE || count == LIMIT_WRITTEN_ROWS)
            break;
        grid_resize(&grid, WRITTEN_WIDTH, 1);
        draw_row(&plain, browser, canvas_of(&grid), row, &guides);
    }
    if (row != ROW_NONE)
        buffer_add(out, "[more rows follow: `stackview report` prints them all]\n");
    vec_free(&guides.continues);
    grid_free(&grid);
    outline_release(&plain);
}
