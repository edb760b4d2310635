#include "ui/browser/seek.h"

#include "analysis/node.h"
#include "base/memory.h"
#include "ui/browser/cells.h"
#include "ui/browser/reveal.h"
#include "ui/browser/subject.h"
#include "ui/widgets/prompt.h"

#include <string.h>

static void start_matching(Browser *browser)
{
    Progress progress = screen_progress(&browser->screen);
    if (browser->pattern)
        pattern_watch(browser->pattern, &progress);
}

static void drop_search(Browser *browser)
{
    free(browser->sought);
    pattern_free(browser->pattern);
    search_free(&browser->search);
    browser->sought = NULL;
    browser->pattern = NULL;
}

/* A search that was cancelled or hit a limit ends, with a message: its matches may be too few. */
static void finish_matching(Browser *browser)
{
    if (browser_failed(browser, pattern_check(browser->pattern)))
        drop_search(browser);
}

void seek_renew(Browser *browser)
{
    browser->doubts.what = browser->recursions.what = NULL;
    search_free(&browser->search);
    start_matching(browser);
    if (browser->pattern)
        browser->search = search_new(browser->analysis, browser->pattern);
    finish_matching(browser);
}

void seek_set(Browser *browser, const char *text)
{
    drop_search(browser);
    browser->sought = text && *text ? string_copy(text) : NULL;
    browser->pattern = browser->sought ? pattern_new_lenient(browser->sought) : NULL;
    seek_renew(browser);
}

/* The position after or before `present` in a ring of `count`; `present` is `count` for none. */
static size_t ring_step(size_t present, size_t count, bool forward)
{
    if (present == count)
        return forward ? 0 : count - 1;
    return (present + (forward ? 1 : count - 1)) % count;
}

/* For views that show one function or start from one: steps through the matches by their total. */
static bool seek_function(Browser *browser, Seek seek)
{
    if (!browser->search.count)
        return false;
    AUTO_VEC FlatRows rows = {0};
    flat_list(browser->analysis, FLAT_BY_FUNCTION, &rows);
    size_t count = 0;
    VEC_EACH (row, &rows)
        if (label_matches(browser, row->label))
            rows.items[count++] = *row;
    rows.count = count;
    if (!count)
        return false;
    flat_sort(&rows, FLAT_SORT_TOTAL);
    size_t at = 0;
    while (at < count && (seek == SEEK_BEST ? strcmp(rows.items[at].name, browser->sought) != 0
                                            : rows.items[at].label != browser->subject.label))
        at++;
    at = seek == SEEK_BEST ? at % count : ring_step(at, count, seek == SEEK_NEXT);
    browser_show(browser, browser->view, subject_of_label(browser->analysis, rows.items[at].label));
    return true;
}

static bool seek_in_view(Browser *browser, Seek seek)
{
    const View *view = browser_view(browser, browser->view);
    if (!view->seek)
        return seek != SEEK_BEGIN && seek != SEEK_CANCEL && seek_function(browser, seek);
    start_matching(browser);
    bool found = view->seek(browser, browser->states[browser->view], seek);
    finish_matching(browser);
    return found;
}

/* Starts from where the search began, since other matches may need other rows. */
static void search_anew(Browser *browser, const char *text)
{
    buffer_truncate(&browser->message, 0);
    seek_in_view(browser, SEEK_CANCEL);
    seek_set(browser, text);
    reveal_update(browser);
    seek_in_view(browser, SEEK_BEGIN);
}

static const char *on_typing(void *context, const char *text)
{
    Browser *browser = context;
    search_anew(browser, text);
    bool found = seek_in_view(browser, SEEK_BEST);
    return found || !*text   ? NULL
           : browser->sought ? "no match here"
                             : "not searched: Enter says why";
}

static void ask(Browser *browser)
{
    AUTO_FREE char *before = string_copy(browser->sought ? browser->sought : "");
    /* As a visit, the place to return to survives any new folding. */
    bool enters_matches = !browser_view(browser, browser->view)->seek;
    if (enters_matches)
        vec_push(&browser->visits, (Visit){browser->view, browser->subject});
    seek_in_view(browser, SEEK_BEGIN);
    AUTO_FREE char *text = prompt_run(&browser->screen, (Prompt){"/", NULL, on_typing, browser});
    if (text && *text) {
        browser->visits.count -= enters_matches;
        if (browser->sought && !browser->search.count)
            browser_say(browser, "No function matches %s", text);
        return;
    }
    if (enters_matches)
        browser_return(browser);
    search_anew(browser, before);
    if (text && *before) /* as in less, an empty search repeats the last */
        seek_in_view(browser, SEEK_NEXT);
}

static void repeat(Browser *browser, Seek seek)
{
    if (!browser->sought)
        browser_say(browser, "Search first, with %s", browser_key(browser, REQUEST_SEARCH).text);
    else if (!seek_in_view(browser, seek) && browser->sought)
        browser_say(browser, "Nothing here matches %s", browser->sought);
}

/* Returns false if there are no nodes. */
static bool take_tour(Browser *browser, const Tour *tour, bool forward)
{
    const U32Vec *nodes = &tour->nodes;
    if (!nodes->count)
        return false;
    Tree *tree = browser->analysis->tree;
    Subject selected = browser_subject(browser);
    size_t at = 0;
    while (at < nodes->count && (selected.tree != tree || nodes->items[at] != selected.node))
        at++;
    at = ring_step(at, nodes->count, forward);
    browser_show(browser, browser->view == VIEW_FLAME ? VIEW_FLAME : VIEW_TREE,
                 subject_of_node(tree, nodes->items[at]));
    browser_say(browser, "%s %s of %s, by weight: %s explains it", tour->what,
                text_count(at + 1).text, text_count(nodes->count).text,
                browser_key(browser, REQUEST_WHY).text);
    return true;
}

/* Suspicious nodes, then those that a repair moved; lacking both, those that a repair added. */
static void gather_doubts(Tree *tree, Tour *tour)
{
    U32Vec *nodes = &tour->nodes;
    AUTO_VEC U32Vec moved = {0};
    tree_marked_nodes(tree, MARK_SUSPICIOUS, nodes);
    size_t suspicious = nodes->count;
    tree_marked_nodes(tree, MARK_REPAIRED, &moved);
    VEC_EACH (node, &moved)
        if (!(tree->nodes.items[*node].marks & MARK_SUSPICIOUS))
            vec_push(nodes, *node);
    tour->what = !nodes->count                ? "Nothing is suspicious. Inferred frame"
                 : !suspicious                ? "Repaired node"
                 : suspicious == nodes->count ? "Suspicious node"
                                              : "Suspicious or repaired node";
    if (!nodes->count)
        tree_marked_nodes(tree, MARK_INFERRED, nodes);
}

static void seek_suspicious(Browser *browser, bool forward)
{
    if (!browser->doubts.what)
        gather_doubts(browser->analysis->tree, &browser->doubts);
    browser->marks_recursion = true;
    if (take_tour(browser, &browser->doubts, forward))
        return;
    if (browser->analysis->shape.library == LIBRARY_FOLD)
        browser_say(browser, "Nothing is suspicious. Folded frames may have repairs: %s shows them",
                    browser_key(browser, REQUEST_LIBRARY).text);
    else
        browser_say(browser, "No node of this tree is suspicious or repaired");
}

static void seek_recursion(Browser *browser, bool forward)
{
    if (!browser->recursions.what)
        tree_marked_nodes(browser->analysis->tree, MARK_RECURSIVE, &browser->recursions.nodes);
    browser->recursions.what = "Recursion";
    browser->marks_recursion = true;
    if (!take_tour(browser, &browser->recursions, forward))
        browser_say(browser, "No function appears below itself in this tree");
}

bool seek_handle(Browser *browser, Request request)
{
    if (request == REQUEST_SEARCH)
        ask(browser);
    else if (request == REQUEST_NEXT_MATCH || request == REQUEST_PREVIOUS_MATCH)
        repeat(browser, request == REQUEST_NEXT_MATCH ? SEEK_NEXT : SEEK_PREVIOUS);
    else if (request == REQUEST_NEXT_SPOT || request == REQUEST_PREVIOUS_SPOT)
        seek_suspicious(browser, request == REQUEST_NEXT_SPOT);
    else if (request == REQUEST_NEXT_RECURSION || request == REQUEST_PREVIOUS_RECURSION)
        seek_recursion(browser, request == REQUEST_NEXT_RECURSION);
    else
        return false;
    return true;
}
