#include "cli/record/status_line.h"

#include "base/buffer.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define DOWN_AND_UP "\033D\033[A"
#define SCROLL_ROWS_TO(last) "\033[1;" last "r"
#define SCROLL_ALL_ROWS "\033[r"
#define CLEAR_LAST_ROW "\033[9999H\033[2K"
#define CLEAR_BELOW "\033[J"

/* The terminal's height when the row was taken, or 0. */
static atomic_int taken_at;

/* In one piece, so that the command's output cannot come between. */
static void send_sequence(const char *text)
{
    ssize_t written = write(STDERR_FILENO, text, strlen(text));
    (void)written; /* a terminal that has hung up shows nothing */
}

static void give_row_back(void)
{
    if (atomic_exchange(&taken_at, 0))
        send_sequence(SAVE_CURSOR SCROLL_ALL_ROWS CLEAR_LAST_ROW RESTORE_CURSOR);
}

static void give_way_to_signal(int number)
{
    give_row_back();
    raise(number);
}

/* For Ctrl-Z and Ctrl-\. The handler runs once, and leaves the default action behind. */
static void replace_handlers(void (*old)(int), void (*new)(int))
{
    static const int signals[] = {SIGTSTP, SIGQUIT};
    struct sigaction action = {.sa_handler = new, .sa_flags = SA_RESTART | SA_RESETHAND}, present;
    for (size_t at = 0; at < COUNT_OF(signals); at++)
        if (sigaction(signals[at], NULL, &present) == 0 && present.sa_handler == old)
            sigaction(signals[at], &action, NULL);
}

void status_line_hide(void)
{
    give_row_back();
    replace_handlers(give_way_to_signal, SIG_DFL);
}

static bool may_draw(struct winsize *size)
{
    const char *terminal = getenv("TERM");
    struct termios modes;
    return terminal && strcmp(terminal, "dumb") != 0 && tcgetpgrp(STDERR_FILENO) == getpgrp() &&
           tcgetattr(STDERR_FILENO, &modes) == 0 && modes.c_lflag & ICANON &&
           ioctl(STDERR_FILENO, TIOCGWINSZ, size) == 0 && size->ws_row > 2 && size->ws_col > 1;
}

void status_line_show(const char *text)
{
    struct winsize size;
    if (!may_draw(&size)) {
        status_line_hide();
        return;
    }
    replace_handlers(SIG_DFL, give_way_to_signal);
    AUTO_BUFFER Buffer out = {0};
    int before = atomic_exchange(&taken_at, size.ws_row);
    if (before != size.ws_row) /* the cursor may be on the last row */
        buffer_format(&out, "%s" DOWN_AND_UP, before ? CLEAR_BELOW : "");
    buffer_format(&out, SAVE_CURSOR SCROLL_ROWS_TO("%d") CLEAR_LAST_ROW "%.*s" RESTORE_CURSOR,
                  size.ws_row - 1, size.ws_col - 1, text);
    send_sequence(buffer_text(&out));
}
