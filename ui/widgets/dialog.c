#include "ui/widgets/dialog.h"

#include "base/memory.h"
#include "base/text.h"

Canvas dialog_draw(const Screen *screen, Canvas canvas, const char *title, size_t rows,
                   const Hint *hints)
{
    Canvas dialog =
        canvas_take_bottom(&canvas, (int)MIN(rows + DIALOG_FRAME_ROWS, (size_t)canvas.height));
    canvas_fill(dialog, STYLE_PLAIN, " ");
    Pen heading = pen_at(canvas_take_top(&dialog, 1), 2, 0);
    canvas_fill(heading.canvas, STYLE_KEY, "─");
    pen_text(&heading, STYLE_TITLE, " ");
    pen_fitted(&heading, STYLE_TITLE, title, pen_room(&heading) - 3, CUT_MIDDLE);
    pen_text(&heading, STYLE_TITLE, " ");
    screen_draw_hints(screen, &(Pen){canvas_take_bottom(&dialog, 1), 1, 0}, hints);
    canvas_fill(canvas_take_bottom(&dialog, 1), STYLE_FAINT, "─");
    return dialog;
}

void dialog_draw_position(Canvas inside, size_t top, size_t rows)
{
    if (!inside.height || rows <= (size_t)inside.height)
        return;
    AUTO_FREE char *text = string_format(" %zu-%zu of %zu ", top + 1, top + inside.height, rows);
    inside.top--;
    pen_text(&(Pen){inside, inside.width - 2 - (int)text_width(text), 0}, STYLE_PLAIN, text);
}

bool dialog_is_dismissed(const Screen *screen, Action action)
{
    return screen->hung_up || action.request == REQUEST_QUIT || action.request == REQUEST_BACK ||
           action.input.key == ESCAPE_KEY;
}
