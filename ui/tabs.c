#include "ui/tabs.h"

#include "base/memory.h"

enum {
    DOUBT_TO_WARN_OF = 5 /* percent */
};

bool tabs_offer(const Browser *browser, ViewId id)
{
    const View *view = browser_view(browser, id);
    return view && (id == browser->view ||
                    (id < VIEW_TAB_COUNT && (!view->has_content || view->has_content(browser))));
}

/* A squeeze of 1 gives short titles, and each further step takes the title from one more tab. The
 * view in front keeps its own. A view that is no tab has no key here. */
static char *tab_text(const Browser *browser, ViewId id, int squeeze)
{
    const View *view = browser_view(browser, id);
    if (id >= VIEW_TAB_COUNT)
        return string_copy(view->title);
    squeeze = id == browser->view ? 0 : squeeze;
    KeyName key = browser_key(browser, REQUEST_VIEW_TREE + id);
    if ((int)id + squeeze > VIEW_TAB_COUNT)
        return string_copy(key.text);
    return string_format("%s %s", key.text,
                         squeeze && view->short_title ? view->short_title : view->title);
}

static char *doubt_text(const Browser *browser)
{
    double percent = browser->doubtful * 100;
    return percent > 0
               ? string_format("%s%.1f%% doubtful", percent < 0.05 ? "<" : "", MAX(percent, 0.1))
               : string_copy("");
}

/* Tabs are one cell apart. Returns the first that ends after the column `x` - 1, or VIEW_COUNT. */
static ViewId tab_at(const Browser *browser, int squeeze, int x)
{
    for (ViewId id = 0; id < VIEW_COUNT; id++) {
        if (!tabs_offer(browser, id))
            continue;
        AUTO_FREE char *text = tab_text(browser, id, squeeze);
        x -= 1 + (int)text_width(text) + (id == browser->view) * 2;
        if (x < 0)
            return id;
    }
    return VIEW_COUNT;
}

/* The least squeeze that lets all tabs fit, beside a warning about doubtful stacks. */
static int fitting_squeeze(const Browser *browser, int width)
{
    AUTO_FREE char *doubt = doubt_text(browser);
    if (browser->doubtful * 100 >= DOUBT_TO_WARN_OF)
        width -= (int)text_width(doubt) + 1;
    int squeeze = 0;
    while (squeeze <= VIEW_TAB_COUNT && tab_at(browser, squeeze, width + 1) != VIEW_COUNT)
        squeeze++;
    return squeeze;
}

ViewId tabs_at(const Browser *browser, int x)
{
    ViewId id = tab_at(browser, fitting_squeeze(browser, browser->tabs.width), x + 1);
    return id < VIEW_TAB_COUNT ? id : VIEW_COUNT;
}

void tabs_draw(const Browser *browser, Canvas row)
{
    int squeeze = fitting_squeeze(browser, row.width);
    Pen pen = pen_at(row, 0, 0);
    for (ViewId id = 0; id < VIEW_COUNT; id++) {
        if (!tabs_offer(browser, id))
            continue;
        AUTO_FREE char *text = tab_text(browser, id, squeeze);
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
