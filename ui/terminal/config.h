/* The user's keys and colours. */
#pragma once

#include "ui/terminal/request.h"
#include "ui/terminal/style.h"

typedef struct {
    Keymap keymap;
    Theme theme;
    bool mouse;
} Config;

Config config_default(void);

/* Applies the text of a configuration file. An error starts with "NAME:LINE". */
MUST_USE Error *config_parse(Config *config, const char *name, const char *text, size_t length);

/* The defaults, changed by the file `config` in stackview's XDG directory if there is one. */
MUST_USE Error *config_load(Config *config);
