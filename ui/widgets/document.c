#include "ui/widgets/document.h"

#include "base/text.h"

#include <string.h>

enum {
    LABEL_GAP = 2
};

static void add_lines(Document *document, Passage form, const char *text)
{
    form.text = arena_string(&document->storage, text);
    do {
        form.length = strcspn(form.text, "\n");
        vec_push(&document->lines, form);
        form.text += form.length + (form.text[form.length] == '\n');
        form.label = form.label ? "" : NULL;
    } while (*form.text);
}

void document_text(Document *document, Style style, const char *text)
{
    add_lines(document, (Passage){.style = style}, text);
}

void document_heading(Document *document, const char *text)
{
    if (document->lines.count)
        document_text(document, STYLE_PLAIN, "");
    document_text(document, STYLE_HEADING, text);
}

void document_entry(Document *document, const char *label, const char *text)
{
    add_lines(document, (Passage){.label = arena_string(&document->storage, label)}, text);
}

/* Breaks at a space, unless that would leave over half of the row empty. */
static size_t row_length(const char *text, size_t length, int width)
{
    size_t fits = text_prefix_for_width(text, length, MAX(width, 2));
    for (size_t at = fits; fits < length && at > fits / 2; at--)
        if (text[at] == ' ')
            return at;
    return fits;
}

/* A line that is indented, or laid out in columns, continues under its second column. */
static int hanging_indent(const Passage *line, int width)
{
    const char *gap = memmem(line->text, MIN(line->length, (size_t)MAX(width, 0) / 4), "  ", 2);
    return gap ? MIN((int)(gap - line->text) + (int)strspn(gap, " "), width / 2) : 0;
}

static void wrap_line(Passage line, int width, Passages *rows)
{
    int hanging = line.label ? 0 : hanging_indent(&line, width);
    for (Passage row = line;; row.label = NULL, row.indent = line.indent + hanging) {
        row.text = line.text;
        row.length = row_length(line.text, line.length, width - row.indent);
        vec_push(rows, row);
        size_t used = row.length;
        while (used < line.length && line.text[used] == ' ')
            used++;
        if (used == line.length)
            return;
        line.text += used;
        line.length -= used;
    }
}

/* The labels of consecutive entries share a column. */
static int label_column(const Passages *lines, size_t first)
{
    size_t widest = 0;
    for (size_t at = first; at < lines->count && lines->items[at].label; at++)
        widest = MAX(widest, text_width(lines->items[at].label));
    return (int)widest + LABEL_GAP;
}

void document_wrap(const Document *document, int width, Passages *rows)
{
    rows->count = 0;
    int column = 0;
    for (size_t at = 0; at < document->lines.count; at++) {
        Passage line = document->lines.items[at];
        column = !line.label ? 0 : column ? column : label_column(&document->lines, at);
        line.indent = MIN(column, width / 2);
        wrap_line(line, width, rows);
    }
}

void passage_draw(const Passage *row, Pen pen)
{
    Pen text = pen_at(pen.canvas, pen.x + row->indent, pen.y);
    if (row->label)
        pen_fitted(&pen, STYLE_KEY, row->label, row->indent - 1, CUT_END);
    pen_text_n(&text, row->style, row->text, row->length);
}

void document_free(Document *document)
{
    vec_free(&document->lines);
    arena_free(&document->storage);
}
