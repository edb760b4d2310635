/* The loop that the browser and each of its dialogs run: begin a frame, draw, wait for input. */
#pragma once

#include "base/progress.h"
#include "ui/terminal/config.h"
#include "ui/terminal/terminal.h"

typedef struct {
    Config config;
    Grid grid;
    void (*draw)(void *context, Canvas canvas); /* what lies beneath any dialog */
    void *context;
    bool coloured;
    bool hung_up; /* every loop must end */
    uint64_t shown_at, work_began_at, ticks_at;
    bool is_unfinished; /* `draw` sets it to have screen_wait show this frame and return at once */
    bool cancelled;
} Screen;

typedef struct {
    Input input;
    Request request; /* what the key is bound to; the wheel is up and down */
    bool ticked;
} Action;

/* Reads the configuration and takes over the terminal. Set `draw` and `context` first. */
MUST_USE Error *screen_open(Screen *screen);
void screen_close(Screen *screen);

/* A frame with the background drawn, for a dialog to draw over. */
Canvas screen_begin(Screen *screen);

/* Shows the frame and waits. */
Action screen_wait(Screen *screen);

/* The same, but also returns, with `ticked` set, once the interval has passed. Keys do not put the
 * tick off, and the next interval starts only at the next wait, so slow work leaves time for keys.
 */
Action screen_wait_or_tick(Screen *screen, int interval_ms);

/* Suspends, redraws or switches the mouse. Returns false for any other request. */
bool screen_handle(Screen *screen, Request request);

/* For work that starts now: once it has taken a moment, the last row shows how far it is, and Esc
 * cancels it. */
Progress screen_progress(Screen *screen);

typedef struct {
    Request request; /* REQUEST_NONE ends an array of hints */
    const char *label;
} Hint;

/* Draws "key label" for as many hints as fit. */
void screen_draw_hints(const Screen *screen, Pen *pen, const Hint *hints);
