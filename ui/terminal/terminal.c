#include "ui/terminal/terminal.h"

#include "base/vec.h"
#include "ui/terminal/restore.h"

#define NCURSES_WIDECHAR 1
#include <curses.h>
#include <errno.h>
#include <fcntl.h>
#include <langinfo.h>
#include <locale.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <term.h>
#include <unistd.h>

enum {
    ESCAPE_DELAY_MS = 100
};

static struct {
    SCREEN *screen;
    FILE *keyboard;
    bool ascii, coloured;
    struct {
        attr_t attributes;
        short pair;
    } looks[STYLE_COUNT];
    VEC(Input) typed_ahead;
    size_t next_typed;
} terminal;

/* Standard input may be the pipe that the recording came through. */
static FILE *open_keyboard(void)
{
    return isatty(STDIN_FILENO) ? stdin : fopen("/dev/tty", "re");
}

static void close_keyboard(FILE *keyboard)
{
    if (keyboard && keyboard != stdin)
        fclose(keyboard);
}

static bool variable_has(const char *name, const char *part)
{
    const char *value = getenv(name);
    return value && *value && strcasestr(value, part);
}

bool terminal_is_available(void)
{
    if (!isatty(STDOUT_FILENO) || variable_has("TERM", "dumb"))
        return false;
    FILE *keyboard = open_keyboard();
    bool available = keyboard != NULL;
    close_keyboard(keyboard);
    return available;
}

/* SSH passes on the name of a UTF-8 locale that the server often lacks. */
static bool choose_utf8(void)
{
    const char *deciding = variable_has("LC_ALL", "")     ? "LC_ALL"
                           : variable_has("LC_CTYPE", "") ? "LC_CTYPE"
                                                          : "LANG";
    if (!setlocale(LC_CTYPE, "") && variable_has(deciding, "utf"))
        setlocale(LC_CTYPE, "C.UTF-8");
    return strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
}

/* NULL if the terminal lacks it. */
static char *capability(const char *name)
{
    char *text = tigetstr(name);
    return (intptr_t)text == -1 ? NULL : text;
}

/* Asked first, because a newterm that fails leaks. */
static bool is_known(const char *type)
{
    int status;
    if (!type || setupterm(type, STDOUT_FILENO, &status) != OK)
        return false;
    del_curterm(cur_term);
    return true;
}

/* Servers seldom know the newest terminals, all of which understand xterm's sequences. */
static SCREEN *start_curses(void)
{
    const char *const types[] = {getenv("TERM"), "xterm-256color", "xterm", "vt100"};
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col) {
        /* These would pin the size for good. */
        unsetenv("LINES");
        unsetenv("COLUMNS");
    }
    for (size_t at = 0; at < COUNT_OF(types); at++) {
        SCREEN *screen = is_known(types[at]) ? newterm(types[at], stdout, terminal.keyboard) : NULL;
        if (screen)
            return screen;
    }
    return NULL;
}

static void arm_rescue(void)
{
    static const char *const undoing[] = {"sgr0", "cnorm", "rmkx", "rmcup"};
    AUTO_BUFFER Buffer sequence = {0};
    if (capability("kmous"))
        buffer_add(&sequence, "\033[?1006;1000l");
    for (size_t at = 0; at < COUNT_OF(undoing); at++) {
        const char *text = capability(undoing[at]);
        if (text) /* without a final request for padding */
            buffer_append(&sequence, text, strcspn(text, "$"));
    }
    restore_arm(buffer_text(&sequence));
}

/* On a direct-colour terminal, all numbers but the first few are red, green and blue. */
static int available_colour(short colour)
{
    if (COLORS > 256)
        return colour < MAX(tigetnum("CO"), 8) ? colour : colour_rgb(colour);
    return COLORS == 256 || colour < MIN(COLORS, 16) ? colour : colour_basic(colour);
}

static void load_theme(const Theme *theme)
{
    bool coloured = !variable_has("NO_COLOR", "") && has_colors() && start_color() == OK &&
                    use_default_colors() == OK && COLOR_PAIRS > STYLE_COUNT;
    terminal.coloured = coloured;
    for (int style = 0; style < STYLE_COUNT; style++) {
        const Look *look = &theme->looks[style];
        unsigned wanted = coloured ? look->attributes : look->monochrome;
        terminal.looks[style].attributes =
            (wanted & LOOK_BOLD ? A_BOLD : 0) | (wanted & LOOK_DIM ? A_DIM : 0) |
            (wanted & LOOK_UNDERLINE ? A_UNDERLINE : 0) | (wanted & LOOK_REVERSE ? A_REVERSE : 0);
        bool paired = coloured && MAX(look->foreground, look->background) != COLOUR_DEFAULT;
        terminal.looks[style].pair = (short)(paired ? style + 1 : 0);
        if (paired)
            init_extended_pair(terminal.looks[style].pair, available_colour(look->foreground),
                               available_colour(look->background));
    }
}

/* With the sequences that terminals send although TERM says otherwise. */
static const struct {
    int code;
    Key key;
    const char *sequences[3];
} special_keys[] = {
    {KEY_UP, UP_KEY, {"\033[A"}},
    {KEY_DOWN, DOWN_KEY, {"\033[B"}},
    {KEY_RIGHT, RIGHT_KEY, {"\033[C"}},
    {KEY_LEFT, LEFT_KEY, {"\033[D"}},
    {KEY_SRIGHT, SHIFT_RIGHT_KEY, {"\033[1;2C"}},
    {KEY_SLEFT, SHIFT_LEFT_KEY, {"\033[1;2D"}},
    {KEY_BTAB, SHIFT_TAB_KEY, {"\033[Z"}},
    {KEY_HOME, HOME_KEY, {"\033[H", "\033OH", "\033[1~"}},
    {KEY_END, END_KEY, {"\033[F", "\033OF", "\033[4~"}},
    {KEY_PPAGE, PAGE_UP_KEY, {"\033[5~"}},
    {KEY_NPAGE, PAGE_DOWN_KEY, {"\033[6~"}},
    {KEY_IC, INSERT_KEY, {"\033[2~"}},
    {KEY_DC, DELETE_KEY, {"\033[3~"}},
    {KEY_BACKSPACE, BACKSPACE_KEY, {NULL}},
    {KEY_ENTER, ENTER_KEY, {NULL}},
};

static void set_up_keyboard(void)
{
    raw();
    noecho();
    nonl();
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    typeahead(-1);
    mouseinterval(0);
    if (!getenv("ESCDELAY"))
        set_escdelay(ESCAPE_DELAY_MS);
    for (size_t at = 0; at < COUNT_OF(special_keys); at++) {
        const char *const *sequences = special_keys[at].sequences;
        for (size_t form = 0; form < COUNT_OF(special_keys->sequences) && sequences[form]; form++)
            if (!key_defined(sequences[form]))
                define_key(sequences[form], special_keys[at].code);
    }
}

Error *terminal_open(const Theme *theme, bool mouse)
{
    terminal.ascii = !choose_utf8();
    terminal.keyboard = open_keyboard();
    if (!terminal.keyboard)
        return error_system(errno, "cannot read keys from /dev/tty");
    restore_install(STDOUT_FILENO);
    terminal.screen = start_curses();
    if (!terminal.screen) {
        terminal_close();
        return error_new("no terminal description was found: install ncurses-base, set TERMINFO, "
                         "or use `stackview report`");
    }
    arm_rescue();
    load_theme(theme);
    set_up_keyboard();
    terminal_set_mouse(mouse);
    curs_set(0);
    leaveok(stdscr, TRUE);
    idlok(stdscr, TRUE);
    return NULL;
}

void terminal_close(void)
{
    if (terminal.screen) {
        endwin();
        delscreen(terminal.screen);
    }
    restore_remove();
    close_keyboard(terminal.keyboard);
    vec_free(&terminal.typed_ahead);
    memset(&terminal, 0, sizeof terminal);
}

bool terminal_has_colour(void)
{
    return terminal.coloured;
}

void terminal_prepare(Grid *grid)
{
    grid->ascii = terminal.ascii;
    grid_resize(grid, getmaxx(stdscr), getmaxy(stdscr));
}

void terminal_show(const Grid *grid)
{
    for (int y = 0; y < grid->height; y++) {
        for (int x = 0; x < grid->width; x++) {
            const Cell *cell = grid_cell(grid, x, y);
            const wchar_t characters[] = {(wchar_t)cell->character, (wchar_t)cell->accent, 0};
            cchar_t shown;
            if (cell->character &&
                setcchar(&shown, characters, terminal.looks[cell->style].attributes,
                         terminal.looks[cell->style].pair, NULL) == OK)
                mvadd_wch(y, x, &shown);
        }
    }
    refresh();
}

void terminal_forget(void)
{
    clearok(curscr, TRUE);
}

static Input read_mouse(void)
{
    Input input = {INPUT_NONE, 0, 0, 0};
    /* Events that arrive together, such as a press and its release, come as one KEY_MOUSE. */
    for (MEVENT event; !input.kind && getmouse(&event) == OK;) {
        InputKind kind = event.bstate & BUTTON1_PRESSED   ? INPUT_CLICK
                         : event.bstate & BUTTON4_PRESSED ? INPUT_WHEEL_UP
                         : event.bstate & BUTTON5_PRESSED ? INPUT_WHEEL_DOWN
                                                          : INPUT_NONE;
        input = (Input){kind, 0, event.x, event.y};
    }
    return input;
}

static Key special_key(int code)
{
    if (code >= KEY_F(1) && code <= KEY_F(12))
        return F1_KEY + (Key)(code - KEY_F(1));
    for (size_t at = 0; at < COUNT_OF(special_keys); at++)
        if (special_keys[at].code == code)
            return special_keys[at].key;
    return 0;
}

/* Never waits for a key. */
static bool read_available(Input *input)
{
    wint_t code;
    int status = get_wch(&code);
    if (status == ERR) {
        struct pollfd keyboard = {fileno(terminal.keyboard), 0, 0};
        *input = (Input){.kind = INPUT_HANG_UP};
        return poll(&keyboard, 1, 0) > 0;
    }
    if (status == KEY_CODE_YES && code == KEY_MOUSE) {
        *input = read_mouse();
        return true;
    }
    Key key = status == KEY_CODE_YES ? special_key((int)code)
              : code == '\n'         ? ENTER_KEY
              : code == '\b'         ? BACKSPACE_KEY
                                     : code;
    *input = (Input){.kind = key ? INPUT_KEY : INPUT_NONE, .key = key};
    return true;
}

bool terminal_has_input(void)
{
    Input input;
    if (!terminal.typed_ahead.count && read_available(&input))
        vec_push(&terminal.typed_ahead, input);
    return terminal.typed_ahead.count > 0;
}

Input terminal_read(int patience_ms)
{
    /* A resize between the look and the wait must still end the wait. */
    sigset_t resize, before;
    sigemptyset(&resize);
    sigaddset(&resize, SIGWINCH);
    pthread_sigmask(SIG_BLOCK, &resize, &before);
    struct pollfd keyboard = {fileno(terminal.keyboard), POLLIN, 0};
    struct timespec patience = {patience_ms / 1000, patience_ms % 1000 * 1000000L};
    while (!terminal_has_input() && patience_ms < 0)
        ppoll(&keyboard, 1, NULL, &before);
    if (!terminal_has_input())
        ppoll(&keyboard, 1, &patience, &before);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (!terminal_has_input())
        return (Input){.kind = INPUT_NONE};

    Input input = terminal.typed_ahead.items[terminal.next_typed++];
    if (terminal.next_typed == terminal.typed_ahead.count)
        terminal.next_typed = terminal.typed_ahead.count = 0;
    return input;
}

bool terminal_interrupted(void)
{
    for (Input input; read_available(&input);) {
        if (input.kind == INPUT_HANG_UP || input.key == ESCAPE_KEY || input.key == CONTROL_KEY('C'))
            return true;
        vec_push(&terminal.typed_ahead, input);
    }
    return false;
}

void terminal_set_mouse(bool on)
{
    mousemask(on ? BUTTON1_PRESSED | BUTTON1_RELEASED | BUTTON4_PRESSED | BUTTON5_PRESSED : 0,
              NULL);
}

/* ncurses's handler leaves the screen, stops, and comes back. */
void terminal_suspend(void)
{
    kill(0, SIGTSTP);
}

Error *terminal_run(const char *const *arguments)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(terminal.keyboard), STDIN_FILENO);
    endwin();
    restore_lend(true);
    /* After a Ctrl-Z in the other program, curses would come back and draw over it. */
    struct sigaction on_stop;
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &on_stop);
    pid_t child;
    int status = 0;
    int failure =
        posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    while (!failure && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    sigaction(SIGTSTP, &on_stop, NULL);
    restore_lend(false);
    posix_spawn_file_actions_destroy(&actions);
    refresh();
    if (failure)
        return error_system(failure, "cannot run %s", arguments[0]);
    if (WIFSIGNALED(status))
        return error_new("ended by signal %d", WTERMSIG(status));
    return status ? error_new("ended with status %d", WEXITSTATUS(status)) : NULL;
}

void terminal_copy(const char *text)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t length = strlen(text);
    fputs("\033]52;c;", stdout);
    for (size_t at = 0; at < length; at += 3) {
        size_t size = MIN(3, length - at);
        uint32_t group = 0;
        for (size_t byte = 0; byte < size; byte++)
            group |= (uint32_t)(uint8_t)text[at + byte] << (16 - 8 * byte);
        for (size_t digit = 0; digit < 4; digit++)
            putchar(digit <= size ? digits[group >> (18 - 6 * digit) & 63] : '=');
    }
    putchar('\a');
    fflush(stdout);
}
