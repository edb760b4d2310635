/* What a cell means, and how each meaning looks. */
#pragma once

#include "base/error.h"

typedef enum {
    STYLE_PLAIN,
    STYLE_FAINT,
    STYLE_TITLE,
    STYLE_HEADING,
    STYLE_KEY,
    STYLE_TAB,
    STYLE_CURSOR,
    STYLE_MATCH,
    STYLE_MINE,
    STYLE_LIBRARY,
    STYLE_KERNEL,
    STYLE_HOT,
    STYLE_WARM,
    STYLE_BAR,
    STYLE_WARNING,
    STYLE_SUSPICIOUS,
    STYLE_RECURSION,
    STYLE_NOTE,
    STYLE_FILTER,
    STYLE_WORSE,
    STYLE_BETTER,
    STYLE_WAITING,
    STYLE_RANGE,
    STYLE_FLAME_MINE,
    STYLE_FLAME_LIBRARY,
    STYLE_FLAME_KERNEL,
    STYLE_FLAME_OTHER,
    STYLE_FLAME_MATCH,
    STYLE_FLAME_WORSE,
    STYLE_FLAME_BETTER,
    STYLE_COUNT,
} Style;

typedef enum {
    LOOK_BOLD = 1,
    LOOK_DIM = 2,
    LOOK_UNDERLINE = 4,
    LOOK_REVERSE = 8,
} LookAttribute;

enum {
    COLOUR_DEFAULT = -1
};

typedef struct {
    short foreground, background; /* of xterm's 256, or COLOUR_DEFAULT */
    unsigned attributes;          /* LookAttribute */
    unsigned monochrome;          /* the attributes on a terminal without colour */
} Look;

typedef struct {
    Look looks[STYLE_COUNT];
} Theme;

/* As the configuration file spells it. */
const char *style_name(Style style);

Theme theme_default(void);

/* Gives the named style a look such as "bold red on 236". */
MUST_USE Error *theme_set(Theme *theme, const char *name, const char *description);

/* 0xRRGGBB for a colour from 8 to 255. */
int colour_rgb(short colour);

/* The nearest of the eight basic colours. */
short colour_basic(short colour);

/* Warm or hot, for a share from 0 to 1. */
Style style_for_share(double share);
