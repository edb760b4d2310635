#include "ui/terminal/style.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Text keeps to the basic colours, which people tune to their own background. */
static const struct {
    const char *name, *look;
    unsigned monochrome;
} styles[STYLE_COUNT] = {
    [STYLE_PLAIN] = {"plain", "", 0},
    [STYLE_FAINT] = {"faint", "dim", LOOK_DIM},
    [STYLE_TITLE] = {"title", "bold", LOOK_BOLD},
    [STYLE_HEADING] = {"heading", "bold", LOOK_BOLD},
    [STYLE_KEY] = {"key", "bold cyan", LOOK_BOLD},
    [STYLE_TAB] = {"tab", "bold reverse", LOOK_BOLD | LOOK_REVERSE},
    [STYLE_CURSOR] = {"cursor", "reverse", LOOK_REVERSE},
    [STYLE_MATCH] = {"match", "bold underline yellow", LOOK_BOLD | LOOK_UNDERLINE},
    [STYLE_MINE] = {"mine", "bold", LOOK_BOLD},
    [STYLE_LIBRARY] = {"library", "", 0},
    [STYLE_KERNEL] = {"kernel", "magenta", 0},
    [STYLE_HOT] = {"hot", "red", 0},
    [STYLE_WARM] = {"warm", "", 0},
    [STYLE_BAR] = {"bar", "cyan", 0},
    [STYLE_WARNING] = {"warning", "bold yellow", LOOK_BOLD},
    [STYLE_SUSPICIOUS] = {"suspicious", "bold red", LOOK_BOLD | LOOK_UNDERLINE},
    [STYLE_RECURSION] = {"recursion", "cyan", 0},
    [STYLE_NOTE] = {"note", "green", 0},
    [STYLE_FILTER] = {"filter", "yellow", 0},
    [STYLE_WORSE] = {"worse", "red", 0},
    [STYLE_BETTER] = {"better", "green", 0},
    [STYLE_WAITING] = {"waiting", "blue", LOOK_DIM},
    [STYLE_RANGE] = {"range", "yellow", LOOK_BOLD},
    [STYLE_FLAME_MINE] = {"flame-mine", "black on 221", LOOK_BOLD},
    [STYLE_FLAME_LIBRARY] = {"flame-library", "black on 116", 0},
    [STYLE_FLAME_KERNEL] = {"flame-kernel", "black on 176", LOOK_DIM},
    [STYLE_FLAME_OTHER] = {"flame-other", "black on 250", 0},
    [STYLE_FLAME_MATCH] = {"flame-match", "bold underline 231 on 127", LOOK_UNDERLINE},
    [STYLE_FLAME_WORSE] = {"flame-worse", "black on 210", LOOK_BOLD},
    [STYLE_FLAME_BETTER] = {"flame-better", "black on 114", 0},
};

static const char *const colour_names[] = {"black", "red",     "green", "yellow",
                                           "blue",  "magenta", "cyan",  "white"};
static const char *const attribute_names[] = {"bold", "dim", "underline", "reverse"};

static int index_of(const char *word, const char *const *names, size_t count)
{
    for (size_t at = 0; at < count; at++)
        if (strcasecmp(word, names[at]) == 0)
            return (int)at;
    return -1;
}

static bool parse_colour(const char *word, short *colour)
{
    char *end;
    long number = strtol(word, &end, 10);
    if (end == word) {
        *colour = (short)index_of(word, colour_names, COUNT_OF(colour_names));
        return *colour != COLOUR_DEFAULT || strcasecmp(word, "default") == 0;
    }
    *colour = (short)number;
    return !*end && number >= 0 && number <= 255;
}

static Error *parse_look(const char *description, Look *look)
{
    AUTO_FREE char *words = string_copy(description);
    *look = (Look){COLOUR_DEFAULT, COLOUR_DEFAULT, 0, look->monochrome};
    char *rest;
    for (char *word = strtok_r(words, " \t", &rest); word; word = strtok_r(NULL, " \t", &rest)) {
        int attribute = index_of(word, attribute_names, COUNT_OF(attribute_names));
        if (attribute >= 0) {
            look->attributes |= 1U << attribute;
            continue;
        }
        bool behind = strcasecmp(word, "on") == 0;
        if (behind && !(word = strtok_r(NULL, " \t", &rest)))
            return error_new("a colour must follow 'on'");
        short *colour = behind ? &look->background : &look->foreground;
        if (*colour != COLOUR_DEFAULT)
            return error_new("'%s' is a second colour: write 'COLOUR on BACKGROUND'", word);
        if (!parse_colour(word, colour))
            return error_new("'%s' is not a colour: use default, black, red, green, yellow, blue, "
                             "magenta, cyan, white or 0 to 255, and bold, dim, underline or "
                             "reverse",
                             word);
    }
    return NULL;
}

const char *style_name(Style style)
{
    return styles[style].name;
}

Theme theme_default(void)
{
    Theme theme;
    for (size_t style = 0; style < STYLE_COUNT; style++) {
        theme.looks[style].monochrome = styles[style].monochrome;
        error_free(parse_look(styles[style].look, &theme.looks[style]));
    }
    return theme;
}

Error *theme_set(Theme *theme, const char *name, const char *description)
{
    for (size_t style = 0; style < STYLE_COUNT; style++)
        if (strcasecmp(name, styles[style].name) == 0)
            return parse_look(description, &theme->looks[style]);
    return error_new("nothing on the screen is called '%s': docs/browser.md lists the names", name);
}

/* xterm's palette: 16 named colours, a cube of 6 levels, and greys. */
enum {
    CUBE = 16,
    GREYS = 232,
};

int colour_rgb(short colour)
{
    static const int levels[] = {0, 0x5f, 0x87, 0xaf, 0xd7, 0xff};
    static const int bright[] = {0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00,
                                 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff};
    if (colour < CUBE)
        return bright[colour % 8];
    if (colour >= GREYS)
        return (8 + 10 * (colour - GREYS)) * 0x010101;
    int at = colour - CUBE;
    return levels[at / 36] << 16 | levels[at / 6 % 6] << 8 | levels[at % 6];
}

short colour_basic(short colour)
{
    enum {
        MID_GREY = 244,
        BLACK = 0,
        WHITE = 7
    };
    if (colour < CUBE)
        return (short)(colour < 8 ? colour : colour - 8);
    if (colour >= GREYS)
        return colour < MID_GREY ? BLACK : WHITE;
    int red = (colour - CUBE) / 36, green = (colour - CUBE) / 6 % 6, blue = (colour - CUBE) % 6;
    int bright = MAX(1, MAX(red, MAX(green, blue)) - 1);
    return (short)((red >= bright) | (green >= bright) << 1 | (blue >= bright) << 2);
}

Style style_for_share(double share)
{
    return share >= 0.05 ? STYLE_HOT : STYLE_WARM;
}
