/* The browser on a pseudo-terminal, as newer snapshots of its profile arrive. */
#include "analysis/flat.h"
#include "analysis/select/shape_text.h"
#include "tests/support/analysis_profile.h"
#include "tests/support/unit.h"
#include "ui/browse.h"
#include "ui/browser/row_list.h"
#include "ui/browser/seek.h"
#include "ui/frame.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const char first[] = "main;parse:1;lex:3 40 time=0\n"
                            "main;parse:2;malloc@libc:5 20 time=40000\n"
                            "main;render:7;malloc@libc:5 15 time=60000\n"
                            "main;render:8;draw:9;0x1f@libz 10 time=75000\n"
                            "main;render:8;draw:9;blend:2 1 time=85000\n"
                            "work;free@libc:6 14 thread=pool tid=101 time=86000\n";

/* The same samples, with other ids for everything. */
static const char renumbered[] = "work;free@libc:6 14 thread=pool tid=101 time=86000\n"
                                 "main;render:8;draw:9;0x1f@libz 10 tid=100 time=75000\n"
                                 "main;render:8;draw:9;blend:2 1 tid=100 time=85000\n"
                                 "main;render:7;malloc@libc:5 15 tid=100 time=60000\n"
                                 "main;parse:2;malloc@libc:5 20 tid=100 time=40000\n"
                                 "main;parse:1;lex:3 40 tid=100 time=0\n";

/* Every order is turned round, and lex is gone. */
static const char later[] = "start@libm;free@libc:6 500 thread=pool tid=101\n"
                            "main;render:8;draw:9;0x1f@libz 200 tid=100\n"
                            "main;render:7;malloc@libc:5 90 tid=100\n"
                            "main;parse:2;malloc@libc:5 10 tid=100\n";

static struct {
    int master, input, output;
    pthread_t drain;
} pty;

static void *drain(void *unused)
{
    for (char bytes[4096]; read(pty.master, bytes, sizeof bytes) > 0;)
        continue;
    return unused;
}

static void take_pty(void)
{
    pty.master = posix_openpt(O_RDWR | O_NOCTTY);
    assert_int_equal(grantpt(pty.master) | unlockpt(pty.master), 0);
    int slave = open(ptsname(pty.master), O_RDWR | O_NOCTTY);
    assert_int_equal(ioctl(slave, TIOCSWINSZ, &(struct winsize){24, 80, 0, 0}), 0);
    setenv("TERM", "xterm", 1);
    setenv("LC_ALL", "C", 1);
    setenv("XDG_CONFIG_HOME", unit_scratch_path("none"), 1);
    fflush(stdout);
    pty.input = dup(STDIN_FILENO);
    pty.output = dup(STDOUT_FILENO);
    dup2(slave, STDIN_FILENO);
    dup2(slave, STDOUT_FILENO);
    close(slave);
    pthread_create(&pty.drain, NULL, drain, NULL);
}

static void return_pty(void)
{
    dup2(pty.input, STDIN_FILENO);
    dup2(pty.output, STDOUT_FILENO);
    close(pty.input);
    close(pty.output);
    pthread_join(pty.drain, NULL);
    close(pty.master);
}

static void draw(Browser *browser, Buffer *text)
{
    Canvas canvas = screen_begin(&browser->screen);
    buffer_truncate(text, 0);
    for (int y = 0; y < canvas.height; y++) {
        grid_row_text(&browser->screen.grid, y, text);
        buffer_add_char(text, '\n');
    }
}

typedef struct {
    const char *options, *function; /* the view opens on it */
    ViewId view;
    const char *keys;
    const char *selected; /* what the cursor's row says in the later snapshot */
    double min_percent;
} Scene;

static void play(Browser *browser, const Scene *scene, Buffer *text)
{
    AUTO_SHAPE Shape shape = {0};
    assert_ok(shape_parse(&shape, scene->options));
    assert_ok(browser_analyse(browser, NULL, &shape));
    Subject subject = {.analysis = browser->analysis};
    assert_ok(analysis_find_label(browser->analysis, scene->function, &subject.label));
    browser->min_percent = scene->min_percent;
    for (ViewId id = 0; id < VIEW_COUNT; id++) /* each has state to carry */
        browser_show(browser, id, subject);
    browser_show(browser, scene->view, subject);
    for (const char *key = scene->keys; draw(browser, text), *key; key++) {
        Request request = keymap_request(&browser->screen.config.keymap, (Key)*key);
        const View *view = browser_view(browser, browser->view);
        if (!view->handle(browser, browser->states[browser->view], request))
            row_list_move(browser, request);
    }
}

static void take(Browser *browser, const char *stacks, Buffer *text)
{
    Profile *earlier = browser->profile;
    assert_true(browser_take_snapshot(browser, profile_from_text(stacks)));
    profile_free(earlier);
    draw(browser, text);
}

static Browser *open_browser(Browser *browser)
{
    take_pty();
    *browser = (Browser){.profile = profile_from_text(first)};
    browser->screen = (Screen){.draw = frame_draw, .context = browser};
    assert_ok(screen_open(&browser->screen));
    return browser;
}

static void close_browser(Browser *browser)
{
    screen_close(&browser->screen);
    browser_free(browser);
    profile_free(browser->profile);
    return_pty();
}

TEST(every_view_holds_still_through_a_snapshot)
{
    static const Scene scenes[] = {
        {"", "draw", VIEW_TREE, "j", "[unknown libz+0x1f]", 0},
        {"", "render", VIEW_TREE, "zEj", "malloc", 0},
        {"", "lex", VIEW_TREE, "", "parse", 0},
        {"", "draw", VIEW_TREE, "jj\r", "draw", 5},
        {"", "draw", VIEW_TREE, "jj", "draw", 5},
        {"--thread=app\n--hide=parse\n--names=full", "draw", VIEW_TREE, "", "draw", 0},
        {"--group=thread", "free", VIEW_TREE, "--", "pool (101)", 0},
        {"", "malloc", VIEW_CALLERS, "jl", "parse", 0},
        {"", "render", VIEW_FUNCTIONS, "", "render", 0},
        {"", "malloc", VIEW_FUNCTIONS, "v", "libc", 0},
        {"", "malloc", VIEW_FUNCTIONS, "v\rj", "free", 0},
        {"", "render", VIEW_FLAME, "zj", "malloc", 0},
        {"", "main", VIEW_TIMELINE, "j ll", "pool", 0},
        {"", "malloc", VIEW_PAGE, "k", "parse", 0},
        {"", "render", VIEW_LINES, "j", "app.c:8", 0},
    };
    for (size_t at = 0; at < COUNT_OF(scenes); at++) {
        AUTO_BUFFER Buffer before = {0}, same = {0}, after = {0};
        Browser browser;
        play(open_browser(&browser), &scenes[at], &before);
        take(&browser, renumbered, &same);
        take(&browser, later, &after);
        ViewId view = browser.view;
        close_browser(&browser);

        assert_int_equal(view, scenes[at].view);
        assert_string_equal(buffer_text(&same), buffer_text(&before));
        const char *row = strstr(buffer_text(&after), view == VIEW_FLAME ? ">" : "\n>");
        const char *name = row ? strstr(row, scenes[at].selected) : NULL;
        if (!name || name > strchr(row + 1, '\n'))
            fail_msg("the cursor is not on %s:\n%s", scenes[at].selected, buffer_text(&after));
    }
}

TEST(open_rows_and_the_search_stay_as_numbers_change)
{
    AUTO_BUFFER Buffer text = {0};
    Browser browser;
    play(open_browser(&browser), &(Scene){"--thread=app", "lex", VIEW_TREE, "hhjE", "", 0}, &text);
    seek_set(&browser, "malloc");
    take(&browser, later, &text);
    close_browser(&browser);
    assert_non_null(strstr(buffer_text(&text), "300 of 800 samples"));
    assert_non_null(strstr(buffer_text(&text), "libz+0x1f"));
    assert_non_null(strstr(buffer_text(&text), "/malloc matches 33.3%"));
    assert_non_null(strstr(buffer_text(&text), "+ parse"));
}

TEST(a_snapshot_that_the_filters_cannot_take_changes_nothing)
{
    AUTO_BUFFER Buffer text = {0};
    AUTO_PROFILE Profile *other = profile_from_text("main 5\n");
    Browser browser;
    play(open_browser(&browser), &(Scene){"--thread=pool", "free", VIEW_TREE, "", "", 0}, &text);
    bool taken = browser_take_snapshot(&browser, other);
    draw(&browser, &text);
    close_browser(&browser);
    assert_false(taken);
    assert_non_null(strstr(buffer_text(&text), "14 of 100 samples"));
}

/* Has news at every other tick, and after some of them types the key that quits. */
static bool has_ended(void *context)
{
    return !context;
}

static Error *next_snapshot(void *context, bool is_whole, const Profile *shown, Profile **newer)
{
    assert_true(shown && !is_whole);
    int tick = ++*(int *)context;
    if (tick == 5 && write(pty.master, "q", 1) != 1)
        abort();
    *newer = tick % 2 ? profile_from_text(tick % 4 == 1 ? later : renumbered) : NULL;
    return NULL;
}

TEST(the_loop_asks_for_snapshots_while_no_key_comes)
{
    AUTO_PROFILE Profile *profile = profile_from_text(first);
    int ticks = 0;
    BrowseStart start = {
        .shape = &(Shape){0},
        .feed = &(SnapshotFeed){
            .next = next_snapshot, .has_ended = has_ended, .context = &ticks, .interval_ms = 1}};
    take_pty();
    Error *error = browse_profile(profile, &start);
    return_pty();
    assert_ok(error);
    assert_true(ticks >= 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_view_holds_still_through_a_snapshot),
        cmocka_unit_test(open_rows_and_the_search_stay_as_numbers_change),
        cmocka_unit_test(a_snapshot_that_the_filters_cannot_take_changes_nothing),
        cmocka_unit_test(the_loop_asks_for_snapshots_while_no_key_comes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
