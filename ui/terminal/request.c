#include "ui/terminal/request.h"

#include "base/memory.h"

#include <string.h>
#include <strings.h>

static const RequestInfo requests[REQUEST_COUNT] = {
    [REQUEST_NONE] = {"", "", "", NULL},
    [REQUEST_SUMMARY] = {"summary", "0", "summary: the few findings that matter", "Ask"},
    [REQUEST_SEARCH] = {"search", "/", "search names as you type (a regular expression)", NULL},
    [REQUEST_NEXT_MATCH] = {"next-match", "n", "next match", NULL},
    [REQUEST_PREVIOUS_MATCH] = {"previous-match", "N", "previous match", NULL},
    [REQUEST_PAGE] = {"function-page", "p", "who calls this function, and what it calls", NULL},
    [REQUEST_ANNOTATE] = {"annotate", "a", "its source and instructions", NULL},
    [REQUEST_LINES] = {"lines", "S", "its time by source line", NULL},
    [REQUEST_HOT_PATH] = {"hot-path", "H", "follow the hot path; in the timeline, select the spike",
                          NULL},
    [REQUEST_DETAILS] = {"details", "d", "all about this row: names, instantiations, notes", NULL},
    [REQUEST_INFO] = {"info", "I", "about this file, with its warnings", NULL},
    [REQUEST_VIEW_TREE] = {"tree", "1", "tree: from callers down", "Views"},
    [REQUEST_VIEW_CALLERS] = {"callers", "2", "callers: from self time up", NULL},
    [REQUEST_VIEW_FUNCTIONS] = {"functions", "3", "functions: a flat list", NULL},
    [REQUEST_VIEW_FLAME] = {"flame", "4", "flame graph", NULL},
    [REQUEST_VIEW_TIMELINE] = {"timeline", "5",
                               "timeline: what ran when; Enter shows the selected time", NULL},
    [REQUEST_VIEW_TYPES] = {"types", "6", "data types and their fields", NULL},
    [REQUEST_VIEW_COSTS] = {"costs", "7", "costs by kind: allocation, copying, hashing...", NULL},
    [REQUEST_VIEW_WAITS] = {"waits", "8", "waits: for which lock, and who held it", NULL},
    [REQUEST_VIEW_MEMORY] = {"memory", "9", "memory: levels, variables and shared cache lines",
                             NULL},
    [REQUEST_VIEW_BRANCHES] = {"branches", "J", "branches by mispredictions, from perf record -b",
                               NULL},
    [REQUEST_NEXT_VIEW] = {"next-view", "Tab", "next view", NULL},
    [REQUEST_PREVIOUS_VIEW] = {"previous-view", "Shift-Tab", "previous view", NULL},
    [REQUEST_VARY] = {"vary", "v",
                      "by function, module or file; source or instructions; flame chart", NULL},
    [REQUEST_SORT] = {"sort", "O", "order functions by self, total or name; lanes by start or load",
                      NULL},
    [REQUEST_SORT_BY] = {"sort-by", "|", "sort by the next column, of events side by side", NULL},
    [REQUEST_SYNTAX] = {"syntax", "A", "instructions in AT&T or Intel syntax", NULL},
    [REQUEST_THIS_PATH] = {"this-path", "@", "annotate the selected call path only, or all", NULL},
    [REQUEST_UP] = {"up", "Up k", "up", "Move"},
    [REQUEST_DOWN] = {"down", "Down j", "down", NULL},
    [REQUEST_LEFT] = {"left", "Left h", "collapse, or go to the parent; left", NULL},
    [REQUEST_RIGHT] = {"right", "Right l", "expand, or go to the first child; right", NULL},
    [REQUEST_PAGE_UP] = {"page-up", "PgUp Ctrl-B", "a page up", NULL},
    [REQUEST_PAGE_DOWN] = {"page-down", "PgDn Ctrl-F", "a page down", NULL},
    [REQUEST_HALF_UP] = {"half-page-up", "Ctrl-U", "half a page up", NULL},
    [REQUEST_HALF_DOWN] = {"half-page-down", "Ctrl-D", "half a page down", NULL},
    [REQUEST_FIRST] = {"first", "Home g", "to the start", NULL},
    [REQUEST_LAST] = {"last", "End G", "to the end", NULL},
    [REQUEST_PARENT] = {"parent", "^ -", "to the parent", NULL},
    [REQUEST_SCROLL_LEFT] = {"scroll-left", "< Shift-Left",
                             "scroll left; in the timeline, extend the range", NULL},
    [REQUEST_SCROLL_RIGHT] = {"scroll-right", "> Shift-Right",
                              "scroll right; in the timeline, extend the range", NULL},
    [REQUEST_OPEN] = {"open", "Enter", "expand or collapse; follow; choose", NULL},
    [REQUEST_MARK] = {"mark", "Space +", "expand or collapse; tick; start a time range", NULL},
    [REQUEST_EXPAND_ALL] = {"expand-all", "E", "expand everything below", NULL},
    [REQUEST_COLLAPSE_ALL] = {"collapse-all", "C", "collapse everything below", NULL},
    [REQUEST_ZOOM] = {"zoom", "z", "zoom in", NULL},
    [REQUEST_BACK] = {"back", "Backspace Esc", "back out one step", NULL},
    [REQUEST_INLINE] = {"inline", "i", "inlined frames: on, off", "Show"},
    [REQUEST_NAMES] = {"names", "s", "names: short, full, raw", NULL},
    [REQUEST_LIBRARY] = {"library", "L", "library frames: show, fold", NULL},
    [REQUEST_UNFOLD] = {"unfold", "*", "open this row's folded library frames in place", NULL},
    [REQUEST_RECURSION_MARKS] = {"recursion-marks", "r", "highlight recursion", NULL},
    [REQUEST_RECURSION] = {"recursion", "R", "recursion: keep, collapse", NULL},
    [REQUEST_CALL_SITES] = {"call-sites", "c", "call sites: merge, split", NULL},
    [REQUEST_NUMBERS] = {"numbers", "%",
                         "percent of all, of the zoom, of the parent; samples; time", NULL},
    [REQUEST_WEIGHT] = {"weight", "W",
                        "weigh by period or by samples; in a diff, by weight or share", NULL},
    [REQUEST_MIN_PERCENT] = {"min-percent", ".", "gather rows below a percentage", NULL},
    [REQUEST_NEXT_SPOT] = {"next-spot", "]",
                           "next suspicious node; in an annotation, next hot spot",
                           "Doubtful stacks"},
    [REQUEST_PREVIOUS_SPOT] = {"previous-spot", "[", "previous one", NULL},
    [REQUEST_NEXT_RECURSION] = {"next-recursion", "}", "next recursion", NULL},
    [REQUEST_PREVIOUS_RECURSION] = {"previous-recursion", "{", "previous recursion", NULL},
    [REQUEST_WHY] = {"why", "w", "why: explain this node", NULL},
    [REQUEST_STACKS] = {"stacks", "V", "stacks: repaired, recorded", NULL},
    [REQUEST_FOCUS] = {"focus", "f", "focus on this function, over all its call sites", "Filter"},
    [REQUEST_HIDE] = {"hide", "x", "hide this function: its time goes to the caller", NULL},
    [REQUEST_HIDE_MODULE] = {"hide-module", "M", "hide this function's module", NULL},
    [REQUEST_DROP] = {"drop", "X", "drop the samples that contain this function", NULL},
    [REQUEST_THREADS] = {"threads", "t", "pick threads", NULL},
    [REQUEST_PROCESSES] = {"processes", "P", "pick processes", NULL},
    [REQUEST_RECORDINGS] = {"recordings", "D", "pick recordings of a merged file", NULL},
    [REQUEST_EVENT] = {"event", "e", "pick an event, or several side by side", NULL},
    [REQUEST_TAGS] = {"tags", "Hash", "split, weigh or filter by a tracepoint's argument", NULL},
    [REQUEST_GROUP] = {"group", "T", "split the tree by command, process or thread", NULL},
    [REQUEST_IDLE] = {"idle", "~", "idle threads: set apart, include", NULL},
    [REQUEST_CRITICAL_PATH] = {"critical-path", "!",
                               "only the critical path: what decided the elapsed time", NULL},
    [REQUEST_UNDO] = {"undo", "u", "undo the last filter", NULL},
    [REQUEST_RESET] = {"reset", "U", "remove all filters", NULL},
    [REQUEST_EDIT] = {"edit", "o", "open this line in $EDITOR", "Share"},
    [REQUEST_COPY] = {"copy", "y", "copy the stack, the view, the name or the command line", NULL},
    [REQUEST_SAVE] = {"save", "Y", "save one of those to a file", NULL},
    [REQUEST_COMMAND] = {"command", "=", "show the command line that reproduces this view", NULL},
    [REQUEST_NOTE] = {"note", "m", "leave a note on this node or on the file", NULL},
    [REQUEST_BOOKMARK] = {"bookmark", "B", "save this view under a name", NULL},
    [REQUEST_BOOKMARKS] = {"bookmarks", "b", "list bookmarks and notes", NULL},
    [REQUEST_REMOVE] = {"remove", "Delete", "remove a bookmark or a note from that list", NULL},
    [REQUEST_FREEZE] = {"freeze", "F", "freeze the screen, or go on", "In stackview top"},
    [REQUEST_SPAN] = {"span", "Z", "the last seconds, or all since the start", NULL},
    [REQUEST_KEEP] = {"keep", "K", "save these samples as a database", NULL},
    [REQUEST_HELP] = {"help", "? F1", "this help", "Program"},
    [REQUEST_MOUSE] = {"mouse", "F2", "mouse on or off; off lets the terminal select text", NULL},
    [REQUEST_REDRAW] = {"redraw", "Ctrl-L", "redraw the screen", NULL},
    [REQUEST_SUSPEND] = {"suspend", "Ctrl-Z", "suspend", NULL},
    [REQUEST_QUIT] = {"quit", "q Ctrl-C", "close the pane, or quit", NULL},
};

const RequestInfo *request_info(Request request)
{
    return &requests[request];
}

static void unbind(Keymap *keymap, Key key)
{
    for (size_t request = 0; request < REQUEST_COUNT; request++)
        for (size_t at = 0; at < KEYS_PER_REQUEST; at++)
            if (keymap->keys[request][at] == key)
                keymap->keys[request][at] = 0;
}

static Error *bind_keys(Keymap *keymap, Request request, const char *key_names)
{
    AUTO_FREE char *words = string_copy(key_names);
    memset(keymap->keys[request], 0, sizeof keymap->keys[request]);
    size_t count = 0;
    char *rest;
    for (char *word = strtok_r(words, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest)) {
        Key key = key_parse(word);
        if (!key)
            return error_new("'%s' is not a key: separate keys by spaces, each one character or a "
                             "name such as Enter, Space, Hash, PgDn, F5 or Ctrl-N",
                             word);
        if (count == KEYS_PER_REQUEST)
            return error_new("a request can have at most %d keys", KEYS_PER_REQUEST);
        unbind(keymap, key);
        keymap->keys[request][count++] = key;
    }
    return NULL;
}

Keymap keymap_default(void)
{
    Keymap keymap = {{{0}}};
    for (Request request = REQUEST_NONE + 1; request < REQUEST_COUNT; request++)
        error_free(bind_keys(&keymap, request, requests[request].keys));
    return keymap;
}

Error *keymap_bind(Keymap *keymap, const char *request_name, const char *key_names)
{
    for (Request request = REQUEST_NONE + 1; request < REQUEST_COUNT; request++)
        if (strcasecmp(request_name, requests[request].name) == 0)
            return bind_keys(keymap, request, key_names);
    return error_new("no request is called '%s': docs/browser.md lists the names", request_name);
}

Request keymap_request(const Keymap *keymap, Key key)
{
    for (Request request = REQUEST_NONE + 1; key && request < REQUEST_COUNT; request++)
        for (size_t at = 0; at < KEYS_PER_REQUEST; at++)
            if (keymap->keys[request][at] == key)
                return request;
    return REQUEST_NONE;
}

KeyName keymap_hint(const Keymap *keymap, Request request)
{
    for (size_t at = 0; at < KEYS_PER_REQUEST; at++)
        if (keymap->keys[request][at])
            return key_spell(keymap->keys[request][at]);
    return (KeyName){"(no key)"};
}

void keymap_describe(const Keymap *keymap, Request request, Buffer *out)
{
    const char *gap = "";
    for (size_t at = 0; at < KEYS_PER_REQUEST; at++) {
        if (!keymap->keys[request][at])
            continue;
        buffer_format(out, "%s%s", gap, key_spell(keymap->keys[request][at]).text);
        gap = " ";
    }
}
