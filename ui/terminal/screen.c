#include "ui/terminal/screen.h"

#include "base/os/clock.h"
#include "base/text.h"

enum {
    PROGRESS_AFTER_MS = 100,
    FRAME_INTERVAL_MS = 50, /* while keys or work keep coming */
    PROGRESS_BAR_WIDTH = 20,
};

static uint64_t now_ms(void)
{
    return clock_now(CLOCK_MONOTONIC) / (NANOSECONDS_A_SECOND / 1000);
}

Error *screen_open(Screen *screen)
{
    TRY(config_load(&screen->config));
    TRY(terminal_open(&screen->config.theme, screen->config.mouse));
    screen->coloured = terminal_has_colour();
    terminal_prepare(&screen->grid);
    return NULL;
}

void screen_close(Screen *screen)
{
    terminal_close();
    grid_free(&screen->grid);
}

Canvas screen_begin(Screen *screen)
{
    terminal_prepare(&screen->grid);
    screen->is_unfinished = false;
    screen->draw(screen->context, canvas_of(&screen->grid));
    return canvas_of(&screen->grid);
}

static void show(Screen *screen)
{
    terminal_show(&screen->grid);
    screen->shown_at = now_ms();
}

static Action wait_for_input(Screen *screen, int patience_ms)
{
    if (!terminal_has_input() || now_ms() - screen->shown_at >= FRAME_INTERVAL_MS)
        show(screen);
    Input input = terminal_read(patience_ms);
    Request request = input.kind == INPUT_WHEEL_UP ? REQUEST_UP
                      : input.kind == INPUT_WHEEL_DOWN
                          ? REQUEST_DOWN
                          : keymap_request(&screen->config.keymap, input.key);
    screen->hung_up |= input.kind == INPUT_HANG_UP;
    return (Action){input, request, false};
}

Action screen_wait(Screen *screen)
{
    return wait_for_input(screen, screen->is_unfinished ? 0 : -1);
}

Action screen_wait_or_tick(Screen *screen, int interval_ms)
{
    uint64_t now = now_ms();
    if (!screen->ticks_at)
        screen->ticks_at = now + (uint64_t)interval_ms;
    Action action = wait_for_input(screen, (int)(screen->ticks_at - MIN(now, screen->ticks_at)));
    action.ticked = now_ms() >= screen->ticks_at;
    if (action.ticked)
        screen->ticks_at = 0;
    return action;
}

bool screen_handle(Screen *screen, Request request)
{
    if (request == REQUEST_SUSPEND)
        terminal_suspend();
    else if (request == REQUEST_REDRAW)
        terminal_forget();
    else if (request == REQUEST_MOUSE)
        terminal_set_mouse(screen->config.mouse = !screen->config.mouse);
    else
        return false;
    return true;
}

/* The background is not drawn again: its data may be half made. */
static bool show_progress(void *context, const char *stage, uint64_t done, uint64_t total)
{
    Screen *screen = context;
    uint64_t now = now_ms();
    if (screen->cancelled || now - screen->work_began_at < PROGRESS_AFTER_MS ||
        now - screen->shown_at < FRAME_INTERVAL_MS)
        return !screen->cancelled;
    Canvas canvas = canvas_of(&screen->grid);
    Pen pen = pen_at(canvas_take_bottom(&canvas, 1), 1, 0);
    canvas_fill(pen.canvas, STYLE_PLAIN, " ");
    pen_format(&pen, STYLE_TITLE, "%s… ", stage);
    if (total) {
        double share = (double)done / (double)total;
        pen_format(&pen, STYLE_PLAIN, "%3.0f%% ", share * 100);
        pen_bar(&pen, STYLE_BAR, share, PROGRESS_BAR_WIDTH);
    }
    pen_text(&pen, STYLE_KEY, " Esc");
    pen_text(&pen, STYLE_PLAIN, " cancel");
    show(screen);
    screen->cancelled = terminal_interrupted();
    return !screen->cancelled;
}

Progress screen_progress(Screen *screen)
{
    screen->work_began_at = now_ms();
    screen->cancelled = false;
    return (Progress){show_progress, screen};
}

void screen_draw_hints(const Screen *screen, Pen *pen, const Hint *hints)
{
    for (; hints && hints->request; hints++) {
        KeyName key = keymap_hint(&screen->config.keymap, hints->request);
        if ((int)(text_width(key.text) + 1 + text_width(hints->label)) > pen_room(pen))
            return;
        pen_text(pen, STYLE_KEY, key.text);
        pen_format(pen, STYLE_PLAIN, " %s  ", hints->label);
    }
}
