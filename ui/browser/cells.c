#include "ui/browser/cells.h"

#include "names/fit.h"
#include "names/package.h"
#include "ui/widgets/document.h"
#include "ui/widgets/list.h"

#include <stdio.h>
#include <string.h>

enum {
    SCROLL_STEP = 8,
    LIMIT_SCROLL = 1 << 20,
};

void pen_name(Pen *pen, Style style, const char *name, int width)
{
    AUTO_BUFFER Buffer fitted = {0};
    if (width > 0)
        names_fit(&fitted, name, (size_t)width, "…");
    pen_text(pen, style, buffer_text(&fitted));
}

bool label_matches(const Browser *browser, LabelId label)
{
    return label && browser->search.labels && browser->search.labels[label];
}

Style label_style(const Browser *browser, LabelId label)
{
    static const Style by_origin[ORIGIN_COUNT] = {STYLE_MINE, STYLE_LIBRARY, STYLE_KERNEL};
    if (label_matches(browser, label))
        return STYLE_MATCH;
    const Label *row = &browser->analysis->labels.items[label];
    return row->kind == LABEL_MARKER ? STYLE_WARNING
           : label_is_frame(row)     ? by_origin[row->origin]
                                     : STYLE_PLAIN;
}

void place_text(const Profile *profile, Id module, NodePlace place, Buffer *out)
{
    package_append_file(out, place.file ? profile->files.items[place.file].path
                                        : profile->modules.items[module].path);
    if (place.file && place.line)
        buffer_format(out, ":%u", place.line);
}

void pen_source_line(Pen *pen, const Profile *profile, Id file, uint32_t line)
{
    AUTO_BUFFER Buffer text = {0};
    if (file)
        buffer_format(&text, "%s:%u", profile->files.items[file].path, line);
    pen_fitted(pen, STYLE_FAINT, buffer_text(&text), pen_room(pen) - 1, CUT_FRONT);
}

void row_end_mark(RowEnd *end, Style style, const char *format, ...)
{
    if (end->mark_count == COUNT_OF(end->marks))
        return;
    char *text = end->marks[end->mark_count].text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof end->marks->text, format, arguments);
    va_end(arguments);
    end->marks[end->mark_count].style = style;
    end->mark_count += *text != '\0';
}

/* The commonest mark gives way before the name does. */
static const char *mark_text(const RowEnd *end, size_t at, bool tight)
{
    const char *text = end->marks[at].text;
    if (tight && strcmp(text, marks_text(MARK_INLINED | MARK_INFERRED)) == 0)
        return "(i, inferred)";
    return tight && strcmp(text, marks_text(MARK_INLINED)) == 0 ? "(i)" : text;
}

static int marks_width(const RowEnd *end, bool tight)
{
    int width = 0;
    for (size_t at = 0; at < end->mark_count; at++)
        width += 1 + (int)text_width(mark_text(end, at, tight));
    return width;
}

void row_end_draw(const RowEnd *end, Canvas row, Pen pen)
{
    int from = pen.x, room = pen_room(&pen);
    bool tight = !end->uncut && (int)text_width(end->name) + marks_width(end, false) > room;
    int marks = marks_width(end, tight);
    if (end->uncut)
        pen_text(&pen, end->style, end->name);
    else
        pen_name(&pen, end->style, end->name, MAX(room - marks, room / 2));
    int inset = pen.canvas.left - row.left;
    if (end->selected)
        list_draw_cursor(row, 0, inset + MAX(from, 0), inset + pen.x);
    else if (end->style == STYLE_MATCH)
        pen_text(&(Pen){row, 0, 0}, STYLE_KEY, "*");
    for (size_t at = 0; at < end->mark_count; at++) {
        pen.x++;
        if (end->uncut)
            pen_text(&pen, end->marks[at].style, mark_text(end, at, tight));
        else
            pen_fitted(&pen, end->marks[at].style, mark_text(end, at, tight), pen_room(&pen),
                       CUT_END);
    }
    if (end->aside && (int)text_width(end->aside) + 3 <= pen_room(&pen))
        pen_right(&pen, end->aside_style, end->aside, pen_room(&pen) - 1);
}

bool scroll_sideways(int *scroll, Request request)
{
    if (request != REQUEST_SCROLL_LEFT && request != REQUEST_SCROLL_RIGHT)
        return false;
    *scroll += request == REQUEST_SCROLL_LEFT ? -SCROLL_STEP : SCROLL_STEP;
    *scroll = MAX(0, MIN(*scroll, LIMIT_SCROLL));
    return true;
}

void draw_notice(Canvas canvas, const char *text)
{
    AUTO_DOCUMENT Document document = {0};
    AUTO_VEC Passages rows = {0};
    document_text(&document, STYLE_PLAIN, text);
    document_wrap(&document, canvas.width - 8, &rows);
    int x = rows.count == 1 ? (canvas.width - (int)text_width(text)) / 2 : 4;
    for (int y = 0; y < (int)rows.count; y++)
        passage_draw(&rows.items[y], pen_at(canvas, x, canvas.height / 3 + y));
}
