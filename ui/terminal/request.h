/* Everything that a key can ask for. One table gives the bindings, the help screen and the names
 * in the configuration file. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "ui/terminal/key.h"

typedef enum {
    REQUEST_NONE,
    REQUEST_SUMMARY,
    REQUEST_SEARCH,
    REQUEST_NEXT_MATCH,
    REQUEST_PREVIOUS_MATCH,
    REQUEST_PAGE,
    REQUEST_ANNOTATE,
    REQUEST_LINES,
    REQUEST_HOT_PATH,
    REQUEST_DETAILS,
    REQUEST_INFO,
    REQUEST_VIEW_TREE,
    REQUEST_VIEW_CALLERS,
    REQUEST_VIEW_FUNCTIONS,
    REQUEST_VIEW_FLAME,
    REQUEST_VIEW_TIMELINE,
    REQUEST_VIEW_TYPES,
    REQUEST_VIEW_COSTS,
    REQUEST_VIEW_WAITS,
    REQUEST_VIEW_MEMORY,
    REQUEST_VIEW_BRANCHES,
    REQUEST_NEXT_VIEW,
    REQUEST_PREVIOUS_VIEW,
    REQUEST_VARY,
    REQUEST_SORT,
    REQUEST_SORT_BY,
    REQUEST_SYNTAX,
    REQUEST_THIS_PATH,
    REQUEST_UP,
    REQUEST_DOWN,
    REQUEST_LEFT,
    REQUEST_RIGHT,
    REQUEST_PAGE_UP,
    REQUEST_PAGE_DOWN,
    REQUEST_HALF_UP,
    REQUEST_HALF_DOWN,
    REQUEST_FIRST,
    REQUEST_LAST,
    REQUEST_PARENT,
    REQUEST_SCROLL_LEFT,
    REQUEST_SCROLL_RIGHT,
    REQUEST_OPEN,
    REQUEST_MARK,
    REQUEST_EXPAND_ALL,
    REQUEST_COLLAPSE_ALL,
    REQUEST_ZOOM,
    REQUEST_BACK,
    REQUEST_INLINE,
    REQUEST_NAMES,
    REQUEST_LIBRARY,
    REQUEST_UNFOLD,
    REQUEST_RECURSION_MARKS,
    REQUEST_RECURSION,
    REQUEST_CALL_SITES,
    REQUEST_NUMBERS,
    REQUEST_WEIGHT,
    REQUEST_MIN_PERCENT,
    REQUEST_NEXT_SPOT,
    REQUEST_PREVIOUS_SPOT,
    REQUEST_NEXT_RECURSION,
    REQUEST_PREVIOUS_RECURSION,
    REQUEST_WHY,
    REQUEST_STACKS,
    REQUEST_FOCUS,
    REQUEST_HIDE,
    REQUEST_HIDE_MODULE,
    REQUEST_DROP,
    REQUEST_THREADS,
    REQUEST_PROCESSES,
    REQUEST_RECORDINGS,
    REQUEST_EVENT,
    REQUEST_TAGS,
    REQUEST_GROUP,
    REQUEST_IDLE,
    REQUEST_CRITICAL_PATH,
    REQUEST_UNDO,
    REQUEST_RESET,
    REQUEST_EDIT,
    REQUEST_COPY,
    REQUEST_SAVE,
    REQUEST_COMMAND,
    REQUEST_NOTE,
    REQUEST_BOOKMARK,
    REQUEST_BOOKMARKS,
    REQUEST_REMOVE,
    REQUEST_FREEZE,
    REQUEST_SPAN,
    REQUEST_KEEP,
    REQUEST_HELP,
    REQUEST_MOUSE,
    REQUEST_REDRAW,
    REQUEST_SUSPEND,
    REQUEST_QUIT,
    REQUEST_COUNT,
} Request;

typedef struct {
    const char *name;
    const char *keys; /* the default ones */
    const char *help;
    const char *section; /* of the help screen, on the request that starts one */
} RequestInfo;

const RequestInfo *request_info(Request request);

enum {
    KEYS_PER_REQUEST = 6
};

/* A key has at most one request. */
typedef struct {
    Key keys[REQUEST_COUNT][KEYS_PER_REQUEST]; /* 0 in an unused place */
} Keymap;

Keymap keymap_default(void);

/* Replaces a request's keys by those named, separated by spaces. Other requests lose them. */
MUST_USE Error *keymap_bind(Keymap *keymap, const char *request_name, const char *key_names);

Request keymap_request(const Keymap *keymap, Key key);

/* The request's first key, for hints; "(no key)" if it has none. */
KeyName keymap_hint(const Keymap *keymap, Request request);

/* Appends the names of all the request's keys. */
void keymap_describe(const Keymap *keymap, Request request, Buffer *out);
