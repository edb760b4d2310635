/* The process's one terminal. However the process ends, short of SIGKILL, the terminal is put back
 * as it was. */
#pragma once

#include "ui/terminal/grid.h"
#include "ui/terminal/key.h"

typedef enum {
    INPUT_NONE, /* nothing to act on, but the size may have changed */
    INPUT_KEY,
    INPUT_CLICK,
    INPUT_WHEEL_UP,
    INPUT_WHEEL_DOWN,
    INPUT_HANG_UP,
} InputKind;

typedef struct {
    InputKind kind;
    Key key;
    int x, y; /* of a click */
} Input;

/* Whether standard output is a terminal that can show the browser, and keys can be read. */
bool terminal_is_available(void);

MUST_USE Error *terminal_open(const Theme *theme, bool mouse);
void terminal_close(void);

bool terminal_has_colour(void);

/* Gives the grid the terminal's size and character set, and clears it. */
void terminal_prepare(Grid *grid);

/* Sends only what differs from the last grid shown. */
void terminal_show(const Grid *grid);

/* Makes the next terminal_show send everything. */
void terminal_forget(void);

/* Waits for input: for ever if `patience_ms` is negative, else for that long at most. */
Input terminal_read(int patience_ms);
bool terminal_has_input(void);

/* Whether Esc or Ctrl-C has been typed, or the terminal is gone. Other keys stay to be read. */
bool terminal_interrupted(void);

void terminal_set_mouse(bool on);

/* Stops the process as Ctrl-Z would, and returns when it is continued. */
void terminal_suspend(void);

/* Lends the terminal to a program until it ends. `arguments` ends with NULL. */
MUST_USE Error *terminal_run(const char *const *arguments);

/* Offers text to the clipboard with OSC 52. The terminal does not say whether it took it. */
void terminal_copy(const char *text);
