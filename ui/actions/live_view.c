#include "ui/actions/live_view.h"

#include "base/memory.h"
#include "ui/actions/notes.h"

void live_view_follow(Browser *browser)
{
    LiveState *live = &browser->live;
    AUTO_PROFILE Profile *newer = NULL;
    if (live->is_frozen ||
        browser_failed(browser, live->feed->next(live->feed->context, live->wants_whole,
                                                 browser->profile, &newer)) ||
        !newer || !browser_take_snapshot(browser, newer))
        return;
    Profile *older = live->snapshot;
    live->snapshot = newer;
    live->is_whole = live->wants_whole;
    newer = older;
}

char *live_view_state(const Browser *browser)
{
    const LiveState *live = &browser->live;
    const char *state = live->is_frozen                              ? "frozen"
                        : live->feed->has_ended(live->feed->context) ? "ended"
                                                                     : "live";
    return live->is_whole ? string_format("%s, all", state)
                          : string_format("%s, last %g s", state, (double)live->feed->span / 1e9);
}

static void save(Browser *browser)
{
    bool is_new = browser->profile->store->save_as;
    if (notes_offer_file(browser, "Save these samples as: "))
        browser_say(browser, "%s as %s", is_new ? "Saved" : "Already saved",
                    browser->profile->path);
}

bool live_view_handle(Browser *browser, Request request)
{
    LiveState *live = &browser->live;
    if (!live->feed)
        return false;
    if (request == REQUEST_FREEZE) {
        live->is_frozen = !live->is_frozen;
    } else if (request == REQUEST_SPAN && live->feed->has_whole) {
        live->wants_whole = !live->wants_whole;
        live->is_frozen = false;
    } else if (request == REQUEST_SPAN) {
        browser_say(browser, "With --last, earlier samples are not kept");
    } else if (request == REQUEST_KEEP) {
        save(browser);
    } else {
        return false;
    }
    return true;
}
