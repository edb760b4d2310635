#include "ui/tabs.h"

#include "base/memory.h"

enum {
    LONGEST_TITLE = 12,
    DOUBT_TO_WARN_OF = 5 /* percent */
};

bool tabs_offer(const Browser *browser, ViewId id)
{
    const View *view = browser_view(browser, id);
    return view && (id == browser->view ||
                    (id < VIEW_TAB_COUNT && (!view->has_content || view->has_content(browser))));
}

/* A view that is no tab has no key here. The one in front keeps its whole title. */
static char *tab_text(const Browser *browser, ViewId id, int letters)
{
    const char *title = browser_view(browser, id)->title;
    if (id >= VIEW_TAB_COUNT)
        return string_copy(title);
    letters = id == browser->view ? LONGEST_TITLE : letters;
    return string_format("%s%s%.*s", browser_key(browser, REQUEST_VIEW_TREE + id).text,
                         letters ? " " : "", letters, title);
}

static char *doubt_text(const Browser *browser)
{
    double percent = browser->doubtful * 100;
    return percent > 0
               ? string_format("%s%.1f%% doubtful", percent < 0.05 ? "<" : "", MAX(percent, 0.1))
               : string_copy("");
}

/* Tabs are one cell apart. Returns the first that ends after the column `x` - 1, or VIEW_COUNT. */
static ViewId tab_at(const Browser *browser, int letters, int x)
{
    for (ViewId id = 0; id < VIEW_COUNT; id++) {
        if (!tabs_offer(browser, id))
            continue;
        AUTO_FREE char *text = tab_text(browser, id, letters);
        x -= 1 + (int)text_width(text) + (id == browser->view) * 2;
        if (x < 0)
            return id;
    }
    return VIEW_COUNT;
}

/* The most letters of a title that let all tabs fit, beside a warning about doubtful stacks. */
static int fitting_letters(const Browser *browser, int width)
{
    AUTO_FREE char *doubt = doubt_text(browser);
    if (browser->doubtful * 100 >= DOUBT_TO_WARN_OF)
        width -= (int)text_width(doubt) + 1;
    int letters = LONGEST_TITLE;
    while (letters && tab_at(browser, letters, width + 1) != VIEW_COUNT)
        letters = letters > 3 ? letters - 1 : 0;
    return letters;
}

ViewId tabs_at(const Browser *browser, int x)
{
    ViewId id = tab_at(browser, fitting_letters(browser, browser->tabs.width), x + 1);
    return id < VIEW_TAB_COUNT ? id : VIEW_COUNT;
}

void tabs_draw(const Browser *browser, Canvas row)
{
    int letters = fitting_letters(browser, row.width);
    Pen pen = pen_at(row, 0, 0);
    for (ViewId id = 0; id < VIEW_COUNT; id++) {
        if (!tabs_offer(browser, id))
            continue;
        AUTO_FREE char *text = tab_text(browser, id, letters);
        pen.x += pen.x > 0;
        if (id == browser->view)
            pen_format(&pen, STYLE_TAB, "[%s]", text);
        else
            pen_text(&pen, STYLE_PLAIN, text);
    }
    AUTO_FREE char *doubt = doubt_text(browser);
    if ((int)text_width(doubt) < pen_room(&pen))
        pen_right(&pen, browser->doubtful * 100 >= DOUBT_TO_WARN_OF ? STYLE_WARNING : STYLE_FAINT,
                  doubt, pen_room(&pen) - 1);
}
