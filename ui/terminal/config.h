/* The user's options, keys and colours. */
#pragma once

#include "ui/terminal/request.h"
#include "ui/terminal/style.h"

/* Offered each option that is not the terminal's. Returns whether it knows the name. */
typedef bool ConfigHook(void *context, const char *name, const char *value, Error **error);

typedef struct {
    Keymap keymap;
    Theme theme;
    bool mouse;
    ConfigHook *hook; /* may be NULL */
    void *hook_context;
} Config;

Config config_default(void);

/* Applies the text of a configuration file. An error starts with "NAME:LINE". */
MUST_USE Error *config_parse(Config *config, const char *name, const char *text, size_t length);

/* The defaults, changed by the file `config` in stackview's XDG directory if there is one. The hook
 * is kept. */
MUST_USE Error *config_load(Config *config);
