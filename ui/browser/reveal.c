#include "ui/browser/reveal.h"

#include "base/memory.h"
#include "ui/browser/cells.h"
#include "ui/browser/seek.h"

#include <string.h>

static LabelId label_in_question(const Browser *browser, ViewId id, const Subject *subject)
{
    const View *view = browser_view(browser, id);
    if (view->about)
        return browser->states[id] ? view->about(browser->states[id]) : 0;
    return id >= VIEW_TAB_COUNT ? subject->label : 0;
}

void reveal_list(const Browser *browser, TextList *keys)
{
    const Analysis *analysis = browser->analysis;
    text_list_clear(keys);
    VEC_EACH (key, &browser->named)
        text_list_add(keys, *key);
    AUTO_FREE bool *asked = NEW_ARRAY(bool, analysis->labels.count);
    asked[label_in_question(browser, browser->view, &browser->subject)] = true;
    VEC_EACH (visit, &browser->visits)
        asked[label_in_question(browser, visit->view, &visit->subject)] = true;
    LabelId annotated = browser->view == VIEW_ANNOTATE ? browser->subject.label : 0;
    EACH_ID (id, &analysis->labels) {
        const Label *label = &analysis->labels.items[id];
        if (id == annotated ||
            (label->origin != ORIGIN_MINE && (asked[id] || label_matches(browser, id))))
            text_list_add(keys, label->key);
    }
}

static bool are_equal(const TextList *left, const TextList *right)
{
    size_t at = 0;
    while (at < MIN(left->count, right->count) && strcmp(left->items[at], right->items[at]) == 0)
        at++;
    return at == MAX(left->count, right->count);
}

void reveal_update(Browser *browser)
{
    const Shape *shape = &browser->analysis->shape;
    if (shape->library != LIBRARY_FOLD)
        return;
    SCOPED(text_list_clear) TextList keys = {0};
    reveal_list(browser, &keys);
    if (are_equal(&keys, &shape->kept) || browser_reshape(browser, shape))
        return;
    /* It was cancelled, and the numbers would lack the folded calls: end the question. */
    if (browser->sought)
        seek_set(browser, NULL);
    else
        browser_return(browser);
}
