#include "ui/browser/headline.h"

#include "base/memory.h"

#include <string.h>

/* From here on, a summary takes long enough that the screen does not wait for it. */
enum {
    MANY_STACKS = 100000
};

const Summary *headline_summary(Browser *browser)
{
    if (!browser->summary)
        browser->summary = summary_new(browser->analysis);
    return browser->summary;
}

void headline_forget(Browser *browser, bool same_samples)
{
    summary_free(browser->summary);
    browser->summary = NULL;
    if (same_samples)
        return;
    free(browser->headline);
    browser->headline = NULL;
    browser->headline_is_due = false;
}

static char *make_headline(const Summary *summary)
{
    AUTO_BUFFER Buffer line = {0};
    if (summary->diagnoses.count)
        summary_describe(summary, summary->diagnoses.items, true, &line);
    return string_copy(buffer_text(&line));
}

void headline_draw(Browser *browser, Canvas *canvas)
{
    if (!browser->headline_is_due && !browser->live.feed &&
        browser->profile->stacks.count > MANY_STACKS) {
        browser->headline_is_due = browser->screen.is_unfinished = true;
        return;
    }
    if (!browser->headline)
        browser->headline = make_headline(headline_summary(browser));
    if (!*browser->headline)
        return;
    Canvas row = canvas_take_top(canvas, 1);
    int hint = (int)(text_width(browser_key(browser, REQUEST_SUMMARY).text) + strlen(" summary "));
    /* Where it is too long, the function's name gives way, and not the share or the line. */
    const char *close = strchrnul(browser->headline, ')');
    AUTO_FREE char *head =
        string_copy_n(browser->headline, (size_t)(close - browser->headline) + 1);
    Pen pen = pen_at(canvas_part(row, 0, 0, row.width - hint - 2, 1), 1, 0);
    pen_text(&pen, STYLE_WARNING, head);
    pen_fitted(&pen, STYLE_WARNING, close + (*close != 0), pen_room(&pen), CUT_MIDDLE);
    screen_draw_hints(&browser->screen, &(Pen){row, row.width - hint, 0},
                      (const Hint[]){{REQUEST_SUMMARY, "summary"}, {0}});
}
