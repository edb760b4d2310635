#include "ui/terminal/grid.h"

#include "base/memory.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static const wchar_t glyphs[] = L"▾▸▶│├└┌┐┘┤┬┴┼─·…⋯↻█▉▊▋▌▍▎▏▁▂▃▄▅▆▇░›→←↑↓▲▼◀×±≈✎µ•";
static const char ascii_twins[] = "-+>||`..'|+++-|~~@#####::|_.,:=+*.>><^v^v<x~~#u.";
_Static_assert(COUNT_OF(glyphs) == COUNT_OF(ascii_twins), "each glyph has one twin");

static uint32_t ascii_twin(uint32_t character)
{
    const wchar_t *found = wcschr(glyphs, (wchar_t)character);
    return found ? (uint32_t)ascii_twins[found - glyphs] : '?';
}

void grid_resize(Grid *grid, int width, int height)
{
    size_t count = (size_t)width * height;
    if (!grid->cells || width != grid->width || height != grid->height)
        grid->cells = memory_resize(grid->cells, MAX(count, 1), sizeof(Cell));
    grid->width = width;
    grid->height = height;
    for (size_t at = 0; at < count; at++)
        grid->cells[at] = (Cell){' ', 0, STYLE_PLAIN};
}

void grid_free(Grid *grid)
{
    free(grid->cells);
    *grid = (Grid){0};
}

void text_append_character(Buffer *out, uint32_t character)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    buffer_add_char(out, (char)(leads[more] | character >> 6 * more));
    while (more--)
        buffer_add_char(out, (char)(0x80 | (character >> 6 * more & 0x3f)));
}

void grid_row_text(const Grid *grid, int y, Buffer *out)
{
    int end = grid->width;
    while (end && grid_cell(grid, end - 1, y)->character == ' ')
        end--;
    for (int x = 0; x < end; x++) {
        const Cell *cell = grid_cell(grid, x, y);
        if (cell->character)
            text_append_character(out, cell->character);
        if (cell->accent)
            text_append_character(out, cell->accent);
    }
}

Canvas canvas_of(Grid *grid)
{
    return (Canvas){grid, 0, 0, grid->width, grid->height};
}

Canvas canvas_part(Canvas canvas, int x, int y, int width, int height)
{
    int left = MIN(MAX(x, 0), canvas.width), right = MIN(MAX(x + width, left), canvas.width);
    int top = MIN(MAX(y, 0), canvas.height), bottom = MIN(MAX(y + height, top), canvas.height);
    return (Canvas){canvas.grid, canvas.left + left, canvas.top + top, right - left, bottom - top};
}

Canvas canvas_take_top(Canvas *canvas, int rows)
{
    Canvas taken = canvas_part(*canvas, 0, 0, canvas->width, rows);
    canvas->top += taken.height;
    canvas->height -= taken.height;
    return taken;
}

Canvas canvas_take_bottom(Canvas *canvas, int rows)
{
    Canvas taken = canvas_part(*canvas, 0, canvas->height - rows, canvas->width, rows);
    canvas->height -= taken.height;
    return taken;
}

void canvas_fill(Canvas canvas, Style style, const char *glyph)
{
    for (int y = 0; y < canvas.height; y++)
        for (int x = 0; x < canvas.width; x++)
            pen_text(&(Pen){canvas, x, y}, style, glyph);
}

void canvas_restyle(Canvas canvas, Style style)
{
    for (int y = 0; y < canvas.height; y++)
        for (int x = 0; x < canvas.width; x++)
            grid_cell(canvas.grid, canvas.left + x, canvas.top + y)->style = style;
}

/* NULL outside the canvas. */
static Cell *pen_cell(const Pen *pen, int x)
{
    const Canvas *canvas = &pen->canvas;
    if (x < 0 || x >= canvas->width || pen->y < 0 || pen->y >= canvas->height)
        return NULL;
    return grid_cell(canvas->grid, canvas->left + x, canvas->top + pen->y);
}

/* Writing over half of a wide character blanks its other half. */
static void pen_put(Pen *pen, Style style, uint32_t character)
{
    Cell *cell = pen_cell(pen, pen->x);
    if (cell) {
        if (!cell->character && character)
            cell[-1].character = ' ';
        if (pen->canvas.left + pen->x + 1 < pen->canvas.grid->width && !cell[1].character)
            cell[1].character = ' ';
        *cell = (Cell){character, 0, style};
    }
    pen->x++;
}

static void pen_character(Pen *pen, Style style, uint32_t character)
{
    int width = text_character_width(character);
    if (character >= 0x80 && pen->canvas.grid->ascii) {
        while (width--)
            pen_put(pen, style, ascii_twin(character));
    } else if (width == 1) {
        pen_put(pen, style, character);
    } else if (width == 2) {
        bool whole = pen_cell(pen, pen->x) && pen_cell(pen, pen->x + 1);
        pen_put(pen, style, whole ? character : ' ');
        pen_put(pen, style, whole ? 0 : ' ');
    } else {
        Cell *base = pen_cell(pen, pen->x - 1);
        if (base && base->character)
            base->accent = character;
    }
}

/* Reads one character as it will be shown, and returns its length. */
static size_t next_character(const char *text, size_t length, uint32_t *character)
{
    size_t size = text_decode(text, length, character);
    if (!size || !text_is_safe(text, size, TEXT_ONE_LINE))
        *character = *text == '\t' ? ' ' : '?';
    return MAX(size, 1);
}

void pen_text_n(Pen *pen, Style style, const char *text, size_t length)
{
    for (size_t at = 0; at < length;) {
        uint32_t character;
        at += next_character(text + at, length - at, &character);
        pen_character(pen, style, character);
    }
}

void pen_text(Pen *pen, Style style, const char *text)
{
    pen_text_n(pen, style, text, strlen(text));
}

void pen_format(Pen *pen, Style style, const char *format, ...)
{
    AUTO_BUFFER Buffer text = {0};
    BUFFER_FORMAT_REST(&text, format);
    pen_text(pen, style, buffer_text(&text));
}

size_t text_prefix_for_width(const char *text, size_t length, int width)
{
    size_t at = 0;
    while (at < length) {
        uint32_t character;
        size_t size = next_character(text + at, length - at, &character);
        width -= text_character_width(character);
        if (width < 0)
            break;
        at += size;
    }
    return at;
}

void pen_fitted(Pen *pen, Style style, const char *text, int width, Ellipsis cut)
{
    int whole = (int)text_width(text);
    if (whole <= width) {
        pen_text(pen, style, text);
        return;
    }
    if (width <= 0)
        return;
    size_t length = strlen(text);
    int front = cut == CUT_END ? width - 1 : cut == CUT_MIDDLE ? (width - 1) / 3 : 0;
    int back = width - 1 - front;
    pen_text_n(pen, style, text, text_prefix_for_width(text, length, front));
    pen_text(pen, style, "…");
    const char *tail = text + text_prefix_for_width(text, length, whole - back);
    if ((int)text_width(tail) > back)
        tail += text_prefix_for_width(tail, strlen(tail), 2);
    pen_text(pen, style, tail);
}

void pen_right(Pen *pen, Style style, const char *text, int width)
{
    int end = pen->x + MAX(width, 0);
    pen->x += MAX(0, width - (int)text_width(text));
    pen_fitted(pen, style, text, width, CUT_FRONT);
    pen->x = end;
}

void pen_bar(Pen *pen, Style style, double share, int width)
{
    static const char *const parts[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    int end = pen->x + width;
    int eighths = share > 0 ? (int)(MIN(share, 1) * width * 8 + 0.5) : 0;
    if (pen->canvas.grid->ascii)
        eighths = (eighths + 4) / 8 * 8;
    for (; eighths > 0; eighths -= 8)
        pen_text(pen, style, parts[MIN(eighths, 8)]);
    pen->x = end;
}

NumberText share_text(double share)
{
    NumberText number = {" <0.1%"};
    if (share == 0 || share >= 0.0005)
        snprintf(number.text, sizeof number.text, "%5.1f%%", share * 100);
    return number;
}

void pen_percent(Pen *pen, double share)
{
    pen_text(pen, style_for_share(share), share_text(share).text);
}
